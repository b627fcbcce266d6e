#include "app/shell/panels/input_panel.hpp"

#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "app/widgets/network/result_drawing.hpp"

namespace convscope::app {
namespace {

constexpr float kSampleGap = 4;
constexpr float kPreparationHeight = 22;
constexpr float kSmallestPicture = 112;

float gallery_height(const Frame& frame, float width) {
    if (frame.scene.layout(Graph::kInput).depth > 1) return frame.ui.px(kControlHeight);
    if (frame.document.live().is_drawing()) return frame.ui.px(2 * kControlHeight + kSampleGap);
    if (frame.document.live().has_video()) return frame.ui.px(kControlHeight);
    return Gallery::height_for(frame, width);
}

void draw_receptive_field(Frame& frame, const Rect& picture, const Probe& probe) {
    // It must be the field of the value that the live deconv shows.
    Unit unit = probe.unit;
    if (frame.settings.live_deconv && !probe.is_exact)
        unit.position = frame.scene.snapshot->statistics(unit.tensor)[unit.channel].peak;
    const Graph& graph = frame.scene.graph();
    const Field field = clipped_to_input(graph, receptive_field(graph, unit.tensor, unit.position));
    const float zoom = picture.width / frame.scene.layout(Graph::kInput).width;
    const Rect box{picture.left + field.left * zoom, picture.top + field.top * zoom,
                   field.width() * zoom, field.height() * zoom};
    frame.ui.outline(box.inset(-frame.ui.px(1)), IM_COL32(0, 0, 0, 200), 2);
    frame.ui.outline(box, IM_COL32(120, 225, 255, 255), 2);
    frame.ui.mark("input.field", box);
}

/// At the square's lower right corner, as far as that is on the picture.
Rect handle_of(const Ui& ui, const Rect& picture, float zoom, const kernels::Square& cover) {
    const float reach = ui.px(6);
    return Rect{std::min(picture.left + (cover.left + cover.side) * zoom, picture.right() - reach),
                std::min(picture.top + (cover.top + cover.side) * zoom, picture.bottom() - reach),
                0, 0}
        .inset(-reach);
}

void lay_cover(Frame& frame, const kernels::Square& square) {
    Edits edits = frame.document.edits();
    frame.selection.cover_side = square.side;
    if (std::exchange(edits.cover, square) != square) frame.document.edit(edits);
}

void move_cover(Frame& frame, Point pixel) {
    const std::optional<kernels::Square>& cover = frame.document.edits().cover;
    const int side = cover ? cover->side : frame.selection.cover_side;
    lay_cover(frame,
              {static_cast<int>(pixel.y) - side / 2, static_cast<int>(pixel.x) - side / 2, side});
}

void stretch_cover(Frame& frame, kernels::Square cover, Point corner) {
    const MapLayout input = frame.scene.layout(Graph::kInput);
    const float side = std::max(corner.x - cover.left, corner.y - cover.top);
    cover.side =
        std::clamp(static_cast<int>(std::lround(side)), 1, std::max(input.width, input.height));
    lay_cover(frame, cover);
}

void draw_stepper(Frame& frame, Rect row) {
    Ui& ui = frame.ui;
    const Playlist& playlist = frame.document.playlist();
    if (const int step =
            ui.stepper("input", row, "image in the folder (PageUp, PageDown)", playlist.size() > 1))
        frame.document.step_input(step);
    const std::string place = fmt::format("{}/{}", playlist.position() + 1, playlist.size());
    row.cut_right(ui.text(row, place, Font::Small, ui.colours.muted, Align::Right), ui.px(6));
    ui.text(row, frame.scene.input.filename().native(), Font::Strong, ui.colours.text);
    const Touch touch = ui.area("input.name", row);
    if (touch.hovered)
        ui.tooltip(frame.scene.input.native(),
                   "Click to open another (Ctrl+O), or drop a file on the window.");
    if (touch.clicked) frame.commands.run("input.open");
}

void draw_preparation(Frame& frame, Rect row) {
    Ui& ui = frame.ui;
    const Model& model = frame.scene.model();
    const Preprocessing& steps = model.card.preprocessing;
    if (model.takes_images() && !frame.document.live().is_drawing() &&
        ui.button("input.draw", row.cut_right(ui.px(44), ui.px(4)),
                  {"Draw", "Draw your own input (W)"}))
        frame.commands.run("input.draw");
    const Touch touch = ui.row("input.settings", row, false);
    const bool is_tensor =
        (!frame.scene.live && extension_of(frame.scene.input) == ".npy") || !model.takes_images();
    const Preset* preset = preset_of(steps);
    const MapLayout input = model.input().layout();
    const std::string how = fmt::format("{}{}", kFitNames[static_cast<int>(steps.framing.fit)],
                                        preset ? fmt::format(" · {}", preset->name) : "");
    const std::string all = fmt::format("{}×{} · {}", input.width, input.height, how);
    // The strip shows the size too.
    const std::string& shown = ui.text_width(all, Font::Small) <= row.width ? all : how;
    ui.text(row, is_tensor ? format_shape(model.input().shape) + ", fed as it is" : shown,
            Font::Small, ui.colours.muted);
    if (touch.hovered)
        ui.tooltip("Preprocessing and labels (Ctrl+P)",
                   is_tensor ? "" : "Now " + describe(steps) + ".");
    if (touch.clicked) frame.commands.run("model.settings");
}

}  // namespace

float InputPanel::height_with(const Frame& frame, float picture_side) {
    return frame.ui.px(kControlHeight) + picture_side + gallery_height(frame, picture_side) +
           frame.ui.px(kGap + kPreparationHeight + 2 * kSampleGap);
}

void InputPanel::draw(Frame& frame, Rect area, Thumbnails& thumbnails) {
    const float gap = frame.ui.px(kGap);
    const LiveFeed& live = frame.document.live();
    const bool is_live = live.is_drawing() || live.has_video();
    (is_live ? LivePanel::draw_title : draw_stepper)(
        frame, area.cut_top(frame.ui.px(kControlHeight), gap));
    area.height =
        std::min(area.height, height_with(frame, area.width) - frame.ui.px(kControlHeight) - gap);
    // The arrows reach the samples too, so they give way before the picture becomes a stamp.
    if (frame.scene.layout(Graph::kInput).depth > 1) {
        draw_slice_slider(
            frame, "input.slice",
            area.cut_bottom(gallery_height(frame, area.width), frame.ui.px(kSampleGap)));
    } else if (is_live || area.height - gallery_height(frame, area.width) >
                              frame.ui.px(kSmallestPicture + kPreparationHeight)) {
        const Rect below =
            area.cut_bottom(gallery_height(frame, area.width), frame.ui.px(kSampleGap));
        is_live ? LivePanel::draw_tools(frame, below) : gallery_.draw(frame, below, thumbnails);
    }
    Rect row = area.cut_bottom(frame.ui.px(kPreparationHeight), frame.ui.px(kSampleGap));
    if (frame.scene.cropped) draw_crop(frame, row.cut_left(frame.ui.px(32), frame.ui.px(6)));
    draw_preparation(frame, row);
    live.is_drawing() ? live_.draw_pad(frame, area) : draw_picture(frame, area);
}

void InputPanel::draw_picture(Frame& frame, const Rect& area) {
    Ui& ui = frame.ui;
    const Scene& scene = frame.scene;
    const Rect picture = fit_map(area, scene.layout(Graph::kInput));
    if (frame.settings.overlay_on_input && frame.selection.can_overlay()) {
        frame.maps.overlay(picture);
    } else if (scene.result && scene.model().task == Task::Segment) {
        draw_mask(frame, "input.mask", PictureFrame::as_fed(scene, picture), 0.4F);
    } else {
        frame.maps.thumbnail(ui, Graph::kInput, area);
    }
    if (!scene.picture) return;
    draw_boxes(frame, PictureFrame::as_fed(scene, picture), false);
    if (frame.selection.probe) draw_receptive_field(frame, picture, *frame.selection.probe);
    ui.offer_picture(picture);
    steer_cover(frame, picture);
}

void InputPanel::steer_cover(Frame& frame, const Rect& picture) {
    Ui& ui = frame.ui;
    const std::optional<kernels::Square> cover = frame.document.edits().cover;
    const float zoom = picture.width / frame.scene.layout(Graph::kInput).width;
    const Point cursor = from_imgui(ImGui::GetMousePos());
    const Point pixel = (cursor - picture.origin()) * (1 / zoom);
    const Rect handle = cover ? handle_of(ui, picture, zoom, *cover) : Rect{};
    const Touch touch = ui.area("input.picture", picture);
    if (ImGui::IsItemActivated()) {
        was_dragged_ = false;
        is_resizing_ = handle.contains(cursor);
    }
    const bool is_active = ImGui::IsItemActive();
    was_dragged_ |= is_active && (is_resizing_ || ImGui::IsMouseDragging(ImGuiMouseButton_Left));
    if (is_active && was_dragged_) {
        is_resizing_&& cover ? stretch_cover(frame, *cover, pixel) : move_cover(frame, pixel);
    } else if (touch.hovered && cover) {
        ui.tooltip(fmt::format("A square of {} pixels is covered", cover->side),
                   "Drag to move it. Drag its corner, or turn the wheel, to resize it.");
        if (const float wheel = ImGui::GetIO().MouseWheel; wheel != 0)
            frame.selection.step_cover(wheel > 0 ? 1 : -1);
    } else if (touch.hovered) {
        ui.tooltip("What the network sees",
                   "Drag to cover part of it. Click to lay the chosen channel over it, or take it "
                   "off (O).");
    }
    if (touch.clicked && !was_dragged_) frame.commands.run("overlay.toggle");
    if (!cover) return;
    ui.mark("input.handle", handle);
    if (!touch.hovered && !is_active) return;
    ui.fill(handle.inset(ui.px(2)), ui.colours.accent, 2);
    if (handle.contains(cursor)) ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeNWSE);
}

/// The whole picture, with what the crop cuts away dimmed.
void InputPanel::draw_crop(Frame& frame, const Rect& area) {
    Ui& ui = frame.ui;
    const FramedPicture& framed = *frame.scene.cropped;
    const Rect whole = area.fit(static_cast<float>(framed.whole.width) / framed.whole.height);
    const Rect& part = framed.kept;
    const Rect kept{whole.left + part.left * whole.width, whole.top + part.top * whole.height,
                    part.width * whole.width, part.height * whole.height};
    const GLuint texture =
        whole_.get(frame.scene.cropped, {}, Sampling::Smooth, [&] { return framed.whole; });
    Painter::picture(whole, texture, {0, 0, 1, 1}, IM_COL32(110, 110, 110, 255));
    Painter::picture(kept, texture, part);
    ui.outline(kept, ui.colours.accent, 1);
    const Touch touch = ui.area("input.crop", area);
    if (touch.hovered) {
        ui.tooltip(fmt::format("The crop cuts away {:.0f}% of the picture",
                               100 * (1 - part.width * part.height)),
                   "The network sees only the framed part. Click to frame it otherwise (Ctrl+P).");
    }
    if (touch.clicked) frame.commands.run("model.settings");
}

}  // namespace convscope::app
