#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <new>

#include <sys/mman.h>

#include "engine/base/memory.hpp"
#include "engine/runtime/device/device.hpp"

namespace convscope {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr bool kMapsBlocks = false;  // It finds overruns only in blocks from the heap.
#else
constexpr bool kMapsBlocks = true;
#endif
constexpr std::size_t kSmallestMapped = 64 << 10;

/// A block at a high address. oneDNN's sgemm prefetches from the sum of a matrix's address and the
/// stack's. If the heap is low, as in Debian's Python, that sum is canonical but unmapped, and the
/// page walks double the time.
std::shared_ptr<void> map_block(std::size_t bytes) {
    constexpr std::size_t kWorthHugePages = 8 << 20;
    require_memory(bytes);
    void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) throw std::bad_alloc();
    if (bytes >= kWorthHugePages) madvise(block, bytes, MADV_HUGEPAGE);
    return {block, [bytes](void* mapped) { munmap(mapped, bytes); }};
}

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
        if (kMapsBlocks && bytes >= kSmallestMapped) return map_block(bytes);
        return {allocate_aligned(std::max<std::size_t>(bytes, 1)), std::free};
    }
    std::shared_ptr<void> allocate_pinned_bytes(std::size_t bytes) const override {
        return allocate_bytes(bytes);
    }
    // Unpacked weights are read where the graph holds them: a copy would double the memory.
    std::shared_ptr<const float> place(const SharedTensor& tensor,
                                       const kernels::Variant* variant) const override {
        if (variant == nullptr || !variant->packing) return {tensor, tensor->values.data()};
        const auto packed =
            std::make_shared<std::vector<float>>((*variant->packing)(tensor->values.data()));
        return {packed, packed->data()};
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
