#include "app/widgets/network/layer_cell.hpp"

#include <fmt/core.h>

#include "engine/graph/description.hpp"

namespace convscope::app {

std::string caption_within(const Frame& frame, TensorId tensor, float width) {
    const std::string name = telling_name(frame.scene, tensor);
    const bool serves = frame.ui.text_width(name, Font::Caption) <= width;
    return serves ? name : short_title(frame.scene, tensor);
}

void respond_as_layer(Frame& frame, TensorId tensor, Touch touch) {
    const Graph& graph = frame.scene.graph();
    if (touch.hovered) {
        frame.ui.tooltip(
            fmt::format("{} · {} · {}", frame.scene.name(tensor), operator_title(graph, tensor),
                        format_layout(frame.scene.layout(tensor))),
            operator_sentence(graph, tensor));
    }
    if (touch.clicked) frame.workspace.select_layer(tensor);
}

}  // namespace convscope::app
