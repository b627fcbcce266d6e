#pragma once

#include <memory>
#include <vector>

#include "engine/runtime/device/device.hpp"

namespace convscope {

/// While it lives, it times this thread's forward and backward passes on their devices' clocks.
class TimeInPasses {
public:
    TimeInPasses();
    TimeInPasses(const TimeInPasses&) = delete;
    TimeInPasses& operator=(const TimeInPasses&) = delete;
    ~TimeInPasses();

    /// Calls `enqueue`, whose work counts as a pass if this thread has a timer.
    static void count_as_pass(const Device& device, const Device::Work& enqueue);
    /// The passes must have finished.
    double microseconds() const;

private:
    std::vector<std::unique_ptr<Timestamps>> passes_;
};

}  // namespace convscope
