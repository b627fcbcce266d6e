// Memory and an order of work on one device, for code that calls kernels without a Runner.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/common/each.hpp"

namespace convscope {

class DeviceQueue {
public:
    explicit DeviceQueue(kernels::DeviceKind device);

    kernels::DeviceKind device() const { return device_; }
    CUstream_st* stream() const { return stream_.get(); }

    /// Filled with zeros.
    template <class Value>
    std::shared_ptr<Value> allocate(std::size_t count) const {
        return std::static_pointer_cast<Value>(allocate_bytes(count * sizeof(Value)));
    }

    /// On the host it is `values` itself, which must then outlive the result.
    template <class Values>
    auto share(const Values& values) const {
        using Value = Values::value_type;
        if (device_ != kernels::DeviceKind::Cuda)
            return std::shared_ptr<const Value>(values.data(), [](const Value*) {});
        const auto memory = allocate<Value>(values.size());
        write(memory.get(), values);
        return std::shared_ptr<const Value>(memory);
    }

    /// Both wait for the work before them, and for their own end.
    template <class Value, class Values>
    void write(Value* to, const Values& values) const {
        copy_bytes(to, values.data(), values.size() * sizeof(Value));
    }
    template <class Value, class Values = std::vector<Value>>
    Values read(const Value* from, std::size_t count) const {
        Values values(count);
        copy_bytes(values.data(), from, count * sizeof(Value));
        return values;
    }

    template <class Work>
    void run_each(const Work& work) const {
        kernels::run_each(device_, work, stream());
    }

    /// Waits for all the work.
    void finish() const;

private:
    std::shared_ptr<void> allocate_bytes(std::size_t bytes) const;
    void copy_bytes(void* to, const void* from, std::size_t bytes) const;

    kernels::DeviceKind device_;
    std::shared_ptr<CUstream_st> stream_;
};

}  // namespace convscope
