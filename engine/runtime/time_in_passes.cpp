#include "engine/runtime/time_in_passes.hpp"

namespace convscope {
namespace {

thread_local TimeInPasses* running_timer = nullptr;

}  // namespace

TimeInPasses::TimeInPasses() {
    running_timer = this;
}

TimeInPasses::~TimeInPasses() {
    running_timer = nullptr;
}

void TimeInPasses::count_as_pass(const Device& device, const Device::Work& enqueue) {
    if (running_timer == nullptr) return enqueue();
    std::unique_ptr<Timestamps> ends = device.make_timestamps(2);
    ends->enqueue(0);
    enqueue();
    ends->enqueue(1);
    running_timer->passes_.push_back(std::move(ends));
}

double TimeInPasses::microseconds() const {
    double total = 0;
    for (const auto& ends : passes_) total += ends->microseconds_after(0);
    return total;
}

}  // namespace convscope
