#include "engine/base/time_left.hpp"

#include <cmath>

#include <fmt/core.h>

namespace convscope {

std::string TimeLeft::at(double share, Clock::time_point now) {
    if (!start_ || share < first_share_) {
        start_ = now;
        first_share_ = share;
    }
    const double spent = std::chrono::duration<double>(now - *start_).count();
    if (spent < 0.5 || share <= first_share_) return "";
    const double seconds = std::ceil(spent * (1 - share) / (share - first_share_));
    if (seconds < 100) return fmt::format("{:.0f} s left", seconds);
    if (seconds < 6000) return fmt::format("{:.0f} min left", seconds / 60);
    return fmt::format("{:.1f} h left", seconds / 3600);
}

}  // namespace convscope
