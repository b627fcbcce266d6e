#include "engine/runtime/pass_timer.hpp"

namespace convscope {
namespace {

thread_local PassTimer* running_timer = nullptr;

}  // namespace

PassTimer::PassTimer() {
    running_timer = this;
}

PassTimer::~PassTimer() {
    running_timer = nullptr;
}

void PassTimer::count_as_pass(const Device& device, const Device::Work& enqueue) {
    if (running_timer == nullptr) return enqueue();
    std::unique_ptr<Timestamps> ends = device.make_timestamps(2);
    ends->enqueue(0);
    enqueue();
    ends->enqueue(1);
    running_timer->passes_.push_back(std::move(ends));
}

double PassTimer::microseconds() const {
    double total = 0;
    for (const auto& ends : passes_) total += ends->microseconds_after(0);
    return total;
}

}  // namespace convscope
