#include <algorithm>
#include <chrono>
#include <cstring>

#include "engine/base/memory.hpp"
#include "engine/runtime/device/device.hpp"
#include "engine/runtime/device/weight_copies.hpp"

namespace convscope {
namespace {

constexpr std::size_t kMostGrowthByPacking = 5;  // Winograd's filters, and the stored ones.

class ClockReadings final : public Timestamps {
public:
    explicit ClockReadings(int count) : times_(count) {}

    void enqueue(int index) override { times_[index] = std::chrono::steady_clock::now(); }
    double microseconds_after(int index) const override {
        return std::chrono::duration<double, std::micro>(times_[index + 1] - times_[index]).count();
    }

private:
    std::vector<std::chrono::steady_clock::time_point> times_;
};

class HostDevice final : public Device {
public:
    explicit HostDevice(DeviceKind kind) : Device(kind) {}

    CUstream_st* stream() const override { return nullptr; }
    void finish() const override {}

    std::shared_ptr<void> allocate_bytes(std::size_t bytes) const override {
        bytes = std::max<std::size_t>(bytes, 1);
        return {allocate_aligned(bytes), [bytes](void* block) { free_aligned(block, bytes); }};
    }
    std::shared_ptr<void> allocate_pinned_bytes(std::size_t bytes) const override {
        return allocate_bytes(bytes);
    }
    // Unpacked weights are read where the graph holds them: a copy would double the memory.
    std::shared_ptr<const float> place(const SharedTensor& tensor,
                                       const kernels::Variant* variant) const override {
        if (variant == nullptr || !variant->packing) return {tensor, tensor->values.data()};
        static WeightCopies packings;
        return packings.get(tensor, variant, [&] {
            require_memory(kMostGrowthByPacking * tensor->values.size() * sizeof(float));
            const auto packed =
                std::make_shared<std::vector<float>>((*variant->packing)(tensor->values.data()));
            return WeightCopies::Copy(packed, packed->data());
        });
    }

    void enqueue_clear(void* memory, std::size_t bytes) const override {
        std::memset(memory, 0, bytes);
    }
    void enqueue_copy(void* to, const void* from, std::size_t bytes) const override {
        std::memcpy(to, from, bytes);
    }
    void read_rows(void* to, const void* from, std::size_t row_bytes, std::size_t pitch,
                   int rows) const override {
        for (int row = 0; row < rows; ++row) {
            std::memcpy(static_cast<std::byte*>(to) + row * row_bytes,
                        static_cast<const std::byte*>(from) + row * pitch, row_bytes);
        }
    }

    Work record(Work work) const override { return work; }
    std::unique_ptr<Timestamps> make_timestamps(int count) const override {
        return std::make_unique<ClockReadings>(count);
    }
    std::string launches_of(const Work& work) const override {
        work();
        return {};
    }
};

}  // namespace

std::unique_ptr<Device> make_host_device(DeviceKind kind) {
    return std::make_unique<HostDevice>(kind);
}

}  // namespace convscope
