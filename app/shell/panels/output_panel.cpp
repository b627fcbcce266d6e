#include "app/shell/panels/output_panel.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "app/shell/panels/predictions_panel.hpp"
#include "app/widgets/network/layer_cell.hpp"
#include "app/widgets/network/result_drawing.hpp"
#include "engine/model/task_choice.hpp"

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

/// A heading, with a button to the large view if the model has one.
void draw_result_heading(Frame& frame, Rect& area, std::string_view title) {
    Ui& ui = frame.ui;
    Rect row = area.cut_top(ui.px(14), ui.px(6));
    if (frame.view.id != "result" &&
        ui.button("output.result", row.cut_right(ui.px(46)).inset(-ui.px(3)),
                  {"Enlarge", "Show the result on the picture"}))
        frame.commands.run("view.result");
    ui.heading(row, title);
}

void draw_result(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    draw_result_heading(frame, area, frame.scene.model().detector ? "BOXES" : "SEGMENTS");
    if (const std::optional<std::string>& fault = frame.scene.output_fault) {
        ui.paragraph(area, fmt::format("Error: {}.", *fault), Font::Body, ui.colours.error);
    } else if (draw_result_list(frame, "output.row", area) && frame.view.explains) {
        frame.commands.run("explain.class");
    }
}

/// The held inputs, each with a button for its file.
void draw_held_inputs(Frame& frame, Rect& area) {
    Ui& ui = frame.ui;
    Document& document = frame.document;
    int number = 0;
    for (const HeldInput& input : frame.scene.model().held) {
        const auto file = document.shown_settings().inputs.find(input.name);
        const bool has_file = file != document.shown_settings().inputs.end();
        if (!has_file && !input.is_missing) continue;
        Rect row = area.cut_top(ui.px(kControlHeight), ui.px(6));
        if (ui.button(fmt::format("output.input.{}", number++),
                      row.cut_right(ui.px(64), ui.px(kGap)),
                      {"Choose…", "A picture or a .npy tensor for this input"})) {
            frame.dialogs.choose_file(
                {"Choose a file for the other input",
                 FileRequest::Kind::Open,
                 {},
                 [&document, name = input.name](const Path& chosen) {
                     document.use_settings(
                         ModelSettings{.inputs = {{name, chosen}}}.over(document.settings()));
                 }});
        }
        ui.text(row,
                fmt::format("{}: {}", input.name,
                            has_file ? file->second.filename().native() : "zeros"),
                Font::Small, input.is_missing ? ui.colours.error : ui.colours.muted);
    }
}

}  // namespace

void OutputPanel::draw(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    const Model& model = frame.scene.model();
    draw_held_inputs(frame, area);
    if (model.detector) return draw_result(frame, area);
    if (frame.scene.graph().outputs.size() > 1)
        draw_output_choice(frame, area.cut_top(ui.px(kControlHeight), ui.px(6)));
    if (model.gives_classes()) {
        draw_predictions(frame, area);
    } else if (model.task == Task::Segment) {
        draw_result(frame, area);
    } else {
        if (model.task == Task::Unknown && frame.view.id != "result" &&
            !task_choices(model).empty() &&
            ui.button(
                "output.task", area.cut_bottom(ui.px(kControlHeight), ui.px(4)),
                {"Say what this output is…", "As boxes or a mask, it can be drawn on the picture"}))
            frame.commands.run("view.result");
        draw_maps(frame, area);
    }
}

void OutputPanel::draw_maps(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    const Scene& scene = frame.scene;
    const TensorId output = scene.model().output();
    const Rect heading = area.cut_top(ui.px(14), ui.px(6));
    const char* const kind = scene.model().task == Task::Embed ? "EMBEDDING" : "OUTPUT";
    ui.heading(heading, scene.model().left_out.empty() && !scene.model().ends_in_tail()
                            ? kind
                            : "LAST LAYER SHOWN");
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
