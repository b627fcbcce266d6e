#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace convscope {

/// Estimates the rest of some work from its pace so far. The first share that it is told of may
/// have come from a cache, so the pace counts from there.
class TimeLeft {
public:
    using Clock = std::chrono::steady_clock;

    /// As "40 s left" or "3 min left". Empty until there is a pace to go by.
    std::string at(double share, Clock::time_point now = Clock::now());

private:
    std::optional<Clock::time_point> start_;
    double first_share_ = 0;
};

}  // namespace convscope
