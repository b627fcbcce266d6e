#include "app/shell/panels/output_panel.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "app/shell/panels/predictions_panel.hpp"
#include "app/widgets/network/layer_cell.hpp"

namespace convscope::app {
namespace {

void draw_output_choice(Frame& frame, Rect row) {
    Ui& ui = frame.ui;
    const std::vector<TensorId>& outputs = frame.scene.graph().outputs;
    const TensorId shown = frame.scene.model().output();
    if (ui.button("output.next", row.cut_right(row.height, ui.px(kGap)),
                  {"→", "The model's next output (Ctrl+N)"})) {
        frame.commands.run("output.next");
    }
    const auto place = std::ranges::find(outputs, shown);
    if (place != outputs.end()) {
        const std::string count = fmt::format("{}/{}", place - outputs.begin() + 1, outputs.size());
        row.cut_right(ui.text(row, count, Font::Small, ui.colours.muted, Align::Right), ui.px(6));
    }
    ui.text(row, short_name(frame.scene.name(shown)), Font::Strong, ui.colours.text);
}

}  // namespace

void OutputPanel::draw(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    if (frame.scene.graph().outputs.size() > 1)
        draw_output_choice(frame, area.cut_top(ui.px(kControlHeight), ui.px(6)));
    if (frame.scene.model().gives_classes()) {
        draw_predictions(frame, area);
    } else {
        draw_maps(frame, area);
    }
}

void OutputPanel::draw_maps(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    const Scene& scene = frame.scene;
    const TensorId output = scene.model().output();
    const Rect heading = area.cut_top(ui.px(14), ui.px(6));
    const char* const kind = scene.model().card.is_embedding ? "EMBEDDING" : "OUTPUT";
    ui.heading(heading, scene.model().left_out.empty() ? kind : "LAST LAYER SHOWN");
    ui.text(heading, format_layout(scene.layout(output)), Font::Small, ui.colours.muted,
            Align::Right);
    const Rect caption = area.cut_bottom(ui.px(14), ui.px(4));
    area.height = std::min(area.height, area.width);
    if (const std::shared_ptr<const Picture>& picture = scene.output_picture) {
        const Rect place = fit_map(area, {1, picture->image.height, picture->image.width});
        Painter::picture(
            place, picture_.get(picture, {},
                                picture->image.width > 64 ? Sampling::Smooth : Sampling::Sharp,
                                [&] { return picture->image; }));
        ui.text({caption.left, place.bottom() + ui.px(4), caption.width, caption.height},
                picture->caption, Font::Small, ui.colours.muted, Align::Centre);
    } else {
        frame.maps.thumbnail(ui, output, area);
    }
    respond_as_layer(frame, output, ui.area("output.picture", area));
}

}  // namespace convscope::app
