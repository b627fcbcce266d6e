#include "app/state/wording.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/graph/description.hpp"

namespace convscope::app {

std::string format_value(double value) {
    if (std::isnan(value)) return "NaN";
    if (value == 0) return "0";
    const double size = std::abs(value);
    if (size < 1e-3 || size >= 1e5) return fmt::format("{:.1e}", value);
    const int decimals = std::clamp(2 - static_cast<int>(std::floor(std::log10(size))), 0, 3);
    return fmt::format("{:.{}f}", value, decimals);
}

std::string format_count(std::int64_t count) {
    std::string digits = std::to_string(count);
    for (auto place = std::ssize(digits) - 3; place > 0; place -= 3)
        digits.insert(digits.begin() + place, ',');
    return digits;
}

std::string format_layout(const MapLayout& layout, bool is_short) {
    if (layout.is_vector()) return std::to_string(layout.channels);
    if (is_short && layout.height == layout.width)
        return fmt::format("{}×{}²", layout.channels, layout.width);
    return fmt::format("{}×{}×{}", layout.channels, layout.height, layout.width);
}

bool holds_classes(const Scene& scene, TensorId tensor) {
    return scene.layout(tensor).is_vector() &&
           std::ranges::count(stages_of(scene.graph(), scene.model().output()), tensor) > 0;
}

std::string channel_title(const Scene& scene, TensorId tensor, int channel) {
    if (holds_classes(scene, tensor) && channel < std::ssize(scene.model().card.labels)) {
        const std::string label = scene.model().label(channel);
        return label == std::to_string(channel) ? "Class " + label : label;
    }
    return fmt::format("{} {}", scene.layout(tensor).is_vector() ? "Unit" : "Channel", channel);
}

}  // namespace convscope::app
