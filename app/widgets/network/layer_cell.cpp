#include "app/widgets/network/layer_cell.hpp"

#include <fmt/core.h>

#include "engine/graph/description.hpp"
#include "engine/graph/layer_facts.hpp"

namespace convscope::app {

std::string caption_within(const Frame& frame, TensorId tensor, float width) {
    std::string name = telling_name(frame.scene, tensor);
    const auto fits = [&] { return frame.ui.text_width(name, Font::Caption) <= width; };
    // The end of a module path says the most, so its start gives way: "…1.act2".
    const std::string& path = frame.scene.graph().tensors[tensor].module_path;
    for (std::size_t dot = path.find('.'); !fits() && dot != std::string::npos;
         dot = path.find('.', dot + 1))
        name = "…" + path.substr(dot + 1);
    return fits() ? name : short_title(frame.scene, tensor);
}

void respond_as_layer(Frame& frame, TensorId tensor, Touch touch) {
    const Graph& graph = frame.scene.graph();
    if (touch.hovered) {
        frame.ui.tooltip(
            fmt::format("{} · {} · {}", frame.scene.label(tensor), operator_title(graph, tensor),
                        format_layout(frame.scene.layout(tensor))),
            operator_sentence(graph, tensor) + " " + facts_about(graph, tensor).line(false) + "." +
                (frame.scene.label(tensor) == frame.scene.name(tensor)
                     ? ""
                     : " In the ONNX file it is " + frame.scene.name(tensor) + "."));
    }
    if (touch.clicked) frame.selection.select_layer(tensor);
}

}  // namespace convscope::app
