#include "engine/base/memory.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <new>
#include <utility>

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/base/control_group.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace convscope {
namespace {

constexpr std::int64_t kMegabyte = 1'000'000;
// Querying free memory takes 0.1 ms, so it is done once for this many bytes of small blocks.
constexpr std::size_t kBytesBetweenChecks = 16 * kMegabyte;

/// oneDNN's sgemm prefetches from the sum of a matrix's address and the stack's. If the heap is
/// low, as in Debian's Python, that sum is canonical but unmapped, and the page walks double the
/// time.
bool needs_own_mapping(std::size_t bytes) {
    constexpr std::size_t kSmallestMapped = 64 << 10;
    static const bool is_heap_low = reinterpret_cast<std::uintptr_t>(sbrk(0)) >> 40 == 0;
    return is_heap_low && bytes >= kSmallestMapped;
}

/// The last few small mappings that were freed: a new one's page faults cost more than a GPU's
/// pass. The lock is only tried, as a child of fork() may find it held for ever.
class SpareMappings {
public:
    void* take(std::size_t bytes) {
        const std::unique_lock lock(mutex_, std::try_to_lock);
        if (!lock) return nullptr;
        auto* const found = std::ranges::find(spares_, bytes, &Mapping::bytes);
        return found == spares_.end() ? nullptr : std::exchange(*found, {}).memory;
    }

    void keep_or_unmap(void* memory, std::size_t bytes) {
        constexpr std::size_t kLargestKept = 4 * kMegabyte;
        Mapping mapping{memory, bytes};
        if (const std::unique_lock lock(mutex_, std::try_to_lock); lock && bytes <= kLargestKept)
            std::swap(mapping, spares_[next_++ % spares_.size()]);
        if (mapping.memory != nullptr) munmap(mapping.memory, mapping.bytes);
    }

private:
    struct Mapping {
        void* memory = nullptr;
        std::size_t bytes = 0;
    };

    std::mutex mutex_;
    std::array<Mapping, 8> spares_;
    std::size_t next_ = 0;
};

constinit SpareMappings spare_mappings;

}  // namespace

std::int64_t free_host_bytes() {
    static const ControlGroups groups;
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    if (const auto kilobytes = number_in("/proc/meminfo", "MemAvailable:"))
        least = 1024 * (*kilobytes + number_in("/proc/meminfo", "SwapFree:").value_or(0));
    least = std::min(least, groups.free_bytes().value_or(least));
    const char* chosen = std::getenv("CONVSCOPE_MEMORY_MB");
    if (const auto megabytes = parse_integer(chosen ? chosen : "")) {
        const std::int64_t held = 1024 * number_in("/proc/self/status", "VmRSS:").value_or(0);
        least =
            std::min(least, std::clamp<std::int64_t>(*megabytes, 0, 1 << 30) * kMegabyte - held);
    }
    return std::max<std::int64_t>(least, 0);
}

void require_memory(std::size_t bytes) {
    static std::atomic<std::size_t> unchecked = 0;
    if (bytes < kBytesBetweenChecks && unchecked.fetch_add(bytes) + bytes < kBytesBetweenChecks)
        return;
    unchecked = 0;
    if (const std::int64_t free = free_host_bytes(); std::cmp_greater(bytes, free)) {
        throw MachineError(
            fmt::format("there is not enough memory: {} MB more are needed, and {} are free",
                        (bytes - 1) / kMegabyte + 1, free / kMegabyte));
    }
}

void* allocate_aligned(std::size_t bytes) {
    constexpr std::size_t kCacheLine = 64;
    constexpr std::size_t kHugePage = 2 << 20;
    require_memory(bytes);
    const bool is_large = bytes >= 4 * kHugePage;
    void* memory = nullptr;
    if (needs_own_mapping(bytes)) {
        if (void* spare = spare_mappings.take(bytes)) return spare;
        memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED) throw std::bad_alloc();
    } else if (posix_memalign(&memory, is_large ? kHugePage : kCacheLine, bytes) != 0) {
        throw std::bad_alloc();
    }
    if (is_large) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

void free_aligned(void* memory, std::size_t bytes) {
    if (needs_own_mapping(bytes)) {
        spare_mappings.keep_or_unmap(memory, bytes);
    } else {
        std::free(memory);
    }
}

}  // namespace convscope
