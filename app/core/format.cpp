#include "app/core/format.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "engine/base/text.hpp"
#include "engine/graph/description.hpp"
#include "engine/graph/structure.hpp"

namespace convscope::app {

std::string format_layout(const MapLayout& layout, bool is_short) {
    if (layout.is_vector()) return std::to_string(layout.channels);
    if (layout.is_signal) return fmt::format("{}×{}", layout.channels, layout.width);
    if (is_short && layout.depth == layout.width && layout.height == layout.width)
        return fmt::format("{}×{}³", layout.channels, layout.width);
    if (layout.depth > 1)
        return fmt::format("{}×{}×{}×{}", layout.channels, layout.depth, layout.height,
                           layout.width);
    if (is_short && layout.height == layout.width)
        return fmt::format("{}×{}²", layout.channels, layout.width);
    return fmt::format("{}×{}×{}", layout.channels, layout.height, layout.width);
}

bool holds_classes(const Scene& scene, TensorId tensor) {
    return scene.model().gives_classes() && scene.layout(tensor).is_vector() &&
           std::ranges::count(stages_of(scene.graph(), scene.model().output()), tensor) > 0;
}

std::string channel_title(const Scene& scene, TensorId tensor, int channel) {
    if (holds_classes(scene, tensor) && channel < std::ssize(scene.model().card.labels.names)) {
        const std::string label = scene.model().label(channel);
        return label == std::to_string(channel) ? "Class " + label : label;
    }
    return fmt::format("{} {}", scene.layout(tensor).is_vector() ? "Unit" : "Channel", channel);
}

std::string unit_title(const Scene& scene, const Unit& unit, bool is_short) {
    const MapLayout layout = scene.layout(unit.tensor);
    std::string channel = channel_title(scene, unit.tensor, unit.channel);
    if (layout.is_vector()) return channel;
    const auto [row, column] = std::div(unit.position, layout.width);
    return is_short ? fmt::format("{} at {}, {}", unit.channel, row, column)
                    : fmt::format("{}, row {}, column {}", channel, row, column);
}

std::string short_name(std::string_view name) {
    if (name.ends_with(":0")) name.remove_suffix(2);
    // PyTorch writes "/layer1/layer1.0/conv1/Conv_output_0"; the module before the operator says
    // most.
    const std::size_t output = name.rfind("_output_");
    const std::size_t last = name.rfind('/');
    if (last == std::string_view::npos) return std::string(name);
    if (last == 0) return std::string(name.substr(1, std::min(output, name.size()) - 1));
    if (output != std::string_view::npos) name = name.substr(0, last);
    return std::string(name.substr(name.rfind('/') + 1));
}

std::string short_title(const Scene& scene, TensorId tensor) {
    static const std::map<std::string, std::string> shorter{
        {"Average pool", "Avg pool"},  {"Convolution", "Conv"},
        {"Depthwise conv", "DW conv"}, {"Global average", "Avg pool"},
        {"Grouped conv", "Grp conv"},  {"Hard sigmoid", "H-sigmoid"},
        {"Hard swish", "H-swish"},     {"Instance norm", "Inst norm"},
        {"Transposed conv", "Up conv"}};
    const std::string title = operator_title(scene.graph(), tensor);
    return shorter.contains(title) ? shorter.at(title) : title;
}

std::string telling_name(const Scene& scene, TensorId tensor) {
    if (scene.label(tensor) != scene.name(tensor)) return scene.label(tensor);
    std::string name = short_name(scene.name(tensor));
    const bool says_nothing =
        parse_integer(name) || name.starts_with("getitem") || name.starts_with("val_");
    if (says_nothing) name = short_title(scene, tensor);
    return name;
}

std::string counted(std::int64_t count, std::string_view thing) {
    return fmt::format("{} {}{}", format_count(count), thing, count == 1 ? "" : "s");
}

}  // namespace convscope::app
