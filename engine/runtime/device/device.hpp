// The one interface to the CPU and the GPU: memory, copies and a queue of work.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/graph/operators.hpp"
#include "kernels/common/each.hpp"

namespace convscope {

using kernels::DeviceKind;

/// Numbered points in a device's queue: CUDA events, or readings of the host's clock.
class Timestamps {
public:
    Timestamps() = default;
    Timestamps(const Timestamps&) = delete;
    Timestamps& operator=(const Timestamps&) = delete;
    virtual ~Timestamps() = default;

    virtual void enqueue(int index) = 0;
    /// The time from point `index` to the next. The queue must have passed both.
    virtual double microseconds_after(int index) const = 0;
};

/// Work is done in the order in which it is enqueued; on the host, at once. Used from one thread at
/// a time, except where noted.
class Device {
public:
    using Work = std::function<void()>;

    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    virtual ~Device() = default;

    DeviceKind kind() const { return kind_; }
    /// The CUDA stream for kernel launches, or null on the host.
    virtual CUstream_st* stream() const = 0;
    /// Waits for all the work.
    virtual void finish() const = 0;

    /// Allocates uninitialised memory on the device.
    virtual std::shared_ptr<void> allocate_bytes(std::size_t bytes) const = 0;
    /// Host memory that the device copies to and from at full speed.
    virtual std::shared_ptr<void> allocate_pinned_bytes(std::size_t bytes) const = 0;
    /// Puts the tensor on the device, packed for `variant` if that is given and has a packing.
    virtual std::shared_ptr<const float> place(const SharedTensor& tensor,
                                               const kernels::Variant* variant) const = 0;

    virtual void enqueue_clear(void* memory, std::size_t bytes) const = 0;
    /// Copies between the host and the device, in either direction.
    virtual void enqueue_copy(void* to, const void* from, std::size_t bytes) const = 0;
    /// Reads `rows` rows that start `pitch` bytes apart. It bypasses the queue, so any thread may
    /// call it for memory that no enqueued work writes.
    virtual void read_rows(void* to, const void* from, std::size_t row_bytes, std::size_t pitch,
                           int rows) const = 0;

    /// Returns a function that enqueues what `work` does; on a GPU, as one CUDA graph.
    virtual Work record(Work work) const = 0;
    virtual std::unique_ptr<Timestamps> make_timestamps(int count) const = 0;
    /// Calls `work`, and returns the grids that it launched. Empty on the host.
    virtual std::string launches_of(const Work& work) const = 0;

    /// Allocates `count` zeros on the device.
    template <class Value>
    std::shared_ptr<Value> allocate(std::size_t count) const {
        const std::shared_ptr<void> memory = allocate_bytes(count * sizeof(Value));
        enqueue_clear(memory.get(), count * sizeof(Value));
        return std::static_pointer_cast<Value>(memory);
    }
    /// As `allocate`, but a block that is dropped is lent again, since a GPU takes as long to
    /// allocate one as to run a pass. No other queue may still be using it by then.
    template <class Value>
    std::shared_ptr<Value> borrow(std::size_t count) const {
        const std::shared_ptr<void> memory = borrow_bytes(count * sizeof(Value));
        enqueue_clear(memory.get(), count * sizeof(Value));
        return std::static_pointer_cast<Value>(memory);
    }
    /// A borrowed block that holds `values`.
    template <class Values>
    auto upload(const Values& values) const {
        using Value = Values::value_type;
        auto memory = std::static_pointer_cast<Value>(borrow_bytes(values.size() * sizeof(Value)));
        write(memory.get(), values);
        return memory;
    }
    /// Copies `values` to a GPU. On the host the result points to `values`, which must outlive it.
    template <class Values>
    auto share(const Values& values) const {
        using Value = Values::value_type;
        if (kind_ != DeviceKind::Cuda)
            return std::shared_ptr<const Value>(values.data(), [](const Value*) {});
        const auto memory = allocate<Value>(values.size());
        write(memory.get(), values);
        return std::shared_ptr<const Value>(memory);
    }

    /// `write` and `read` are synchronous: they wait for earlier work, and for the copy.
    template <class Value, class Values>
    void write(Value* to, const Values& values) const {
        if (values.empty()) return;
        enqueue_copy(to, values.data(), values.size() * sizeof(Value));
        finish();
    }
    template <class Value, class Values = std::vector<Value>>
    Values read(const Value* from, std::size_t count) const {
        Values values(count);
        if (count > 0) enqueue_copy(values.data(), from, count * sizeof(Value));
        finish();
        return values;
    }

    template <class Kernel>
    void run_each(const Kernel& kernel) const {
        kernels::run_each(kind_, kernel, stream());
    }

protected:
    explicit Device(DeviceKind kind) : kind_(kind) {}

private:
    struct Loan {
        std::shared_ptr<void> memory;
        std::size_t bytes;
    };

    std::shared_ptr<void> borrow_bytes(std::size_t bytes) const;

    DeviceKind kind_;
    mutable std::vector<Loan> loans_;
};

/// Makes the device for the CPU kernels or the reference kernels.
std::unique_ptr<Device> make_host_device(DeviceKind kind);
/// Throws a MachineError in a build without CUDA.
std::unique_ptr<Device> make_cuda_device();

/// Makes a device with a queue of its own.
inline std::unique_ptr<Device> make_device(DeviceKind kind) {
    return kind == DeviceKind::Cuda ? make_cuda_device() : make_host_device(kind);
}

/// Memory that is allocated again only when it must grow.
template <class Value, auto Allocate = &Device::allocate_bytes>
class ScratchBuffer {
public:
    Value* room_for(const Device& device, std::size_t count) {
        if (count > capacity_) {
            memory_ = (device.*Allocate)(count * sizeof(Value));
            capacity_ = count;
        }
        return static_cast<Value*>(memory_.get());
    }

private:
    std::shared_ptr<void> memory_;
    std::size_t capacity_ = 0;
};

}  // namespace convscope
