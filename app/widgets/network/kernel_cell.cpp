#include "app/widgets/network/kernel_cell.hpp"

#include <cmath>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "engine/base/text.hpp"

namespace convscope::app {

std::string step_title(const Scene& scene, const Step& step) {
    std::string title;
    for (const TensorId layer : step.layers())
        title.append(title.empty() ? "" : "+").append(telling_name(scene, layer));
    return title;
}

bool is_chosen(const Frame& frame, const Step& step) {
    const TensorId layer = frame.scene.graph().before_reshapes(frame.selection.layer());
    return step.computes(layer);
}

std::string launch_words(const Scene& scene, const std::string& launch_shape) {
    return launch_shape.empty() ? device_title(scene.device()) : launch_shape;
}

std::string format_rate(double rate) {
    return rate < 100 ? fmt::format("{:.1f}", rate) : format_count(std::llround(rate));
}

void respond_as_kernel(Frame& frame, const KernelRow& row, Touch touch) {
    const Step& step = *row.step;
    if (touch.hovered) {
        frame.ui.tooltip(fmt::format("{} · {} · {:.1f}%", step.name,
                                     format_duration(row.microseconds), 100 * row.share),
                         fmt::format("{}: {} Double-click for its variants.", step.variant.name,
                                     step.variant.summary));
        if (ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) frame.commands.run("view.kernel");
    }
    if (touch.clicked) frame.selection.select_layer(step.last());
}

}  // namespace convscope::app
