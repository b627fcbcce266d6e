#include "app/views/graph/graph_view.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "app/widgets/network/layer_cell.hpp"
#include "app/widgets/network/layer_header.hpp"

namespace convscope::app {
namespace {

constexpr std::array<Segment, 3> kDetails{{{"small", "Small", "The most layers at once"},
                                           {"medium", "Medium", "With each layer's kind"},
                                           {"large", "Large", "With each layer's name and shape"}}};

/// In points, for each GraphDetail.
struct CellSize {
    float side;
    float pitch;
    float caption;
};
constexpr std::array<CellSize, 3> kSizes{{{20, 32, 0}, {44, 72, 15}, {76, 116, 45}}};
constexpr float kWireLane = 5;
constexpr float kLineGap = 16;
constexpr float kMargin = 10;

/// One line of the layout, placed on the screen.
class PlacedLine {
public:
    PlacedLine(const Ui& ui, const GraphLayout& layout, int index, const CellSize& size)
        : layout_(layout),
          index_(index),
          side_(ui.px(size.side)),
          pitch_(ui.px(size.pitch)),
          margin_(ui.px(kMargin)) {
        for (const bool has_tensor : line().has_tensor) {
            lanes_.push_back(height_ + std::round((has_tensor ? side_ : 0) / 2));
            height_ += has_tensor ? side_ + ui.px(size.caption + 8) : ui.px(kWireLane);
        }
        height_ += ui.px(kLineGap);
    }

    float height() const { return height_; }
    void move_to(Point origin) { origin_ = origin; }
    const GraphLayout::Line& line() const { return layout_.lines[index_]; }

    Rect cell(TensorId tensor) const {
        const GraphLayout::Place& place = layout_.places[tensor];
        return {left_of(place.column), y_of(tensor) - std::round(side_ / 2), side_, side_};
    }

    /// The wire from `input` as far as this line shows it, and its bend into `reader` if that is
    /// here.
    void draw_link(const Ui& ui, TensorId input, std::optional<TensorId> reader, Colour colour,
                   float width) const {
        const int column =
            reader ? layout_.places[*reader].column : layout_.places[input].last_reader;
        const float y = y_of(input);
        const float start = std::max(left_of(layout_.places[input].column) + side_, origin_.x);
        const float line_end =
            left_of((index_ + 1) * layout_.columns) - (pitch_ - side_) / 2 + margin_;
        const float bend = std::clamp(left_of(column - 1) + side_, origin_.x, line_end);
        if (bend > start) ui.line({start, y}, {bend, y}, colour, width);
        if (reader) {
            ui.bend({bend, y}, {cell(*reader).left, y_of(*reader)}, colour, width);
        } else if (column / layout_.columns > index_) {
            ui.line({bend, y}, {line_end, y}, colour, width);
        }
    }

private:
    float left_of(int column) const {
        return origin_.x + margin_ + (column - index_ * layout_.columns) * pitch_ +
               std::round((pitch_ - side_) / 2);
    }
    float y_of(TensorId tensor) const { return origin_.y + lanes_[layout_.places[tensor].lane]; }

    const GraphLayout& layout_;
    int index_;
    float side_;
    float pitch_;
    float margin_;
    float height_ = 0;
    Point origin_;
    std::vector<float> lanes_;
};

void draw_links(Frame& frame, const PlacedLine& placed) {
    const Ui& ui = frame.ui;
    const TensorId chosen = frame.selection.layer();
    // The chosen layer's links go on top.
    for (const bool is_lit : {false, true}) {
        const Colour colour = is_lit ? ui.colours.accent : ui.colours.faint;
        const float width = is_lit ? 2 : 1.25F;
        for (const TensorId tensor : placed.line().wires) {
            if ((tensor == chosen) == is_lit)
                placed.draw_link(ui, tensor, std::nullopt, colour, width);
        }
        for (const TensorId tensor : placed.line().tensors) {
            if (tensor == Graph::kInput) continue;
            for (const TensorId input : frame.scene.graph().producer(tensor)->inputs) {
                if ((tensor == chosen || input == chosen) == is_lit)
                    placed.draw_link(ui, input, tensor, colour, width);
            }
        }
    }
}

void draw_tensor(Frame& frame, TensorId tensor, const Rect& cell, const CellSize& size) {
    Ui& ui = frame.ui;
    const bool is_chosen = tensor == frame.selection.layer();
    const Touch touch = ui.area(fmt::format("graph.{}", tensor), cell);
    ui.fill(cell, ui.colours.ground);
    frame.maps.thumbnail(ui, tensor, cell);
    const Colour kind =
        with_opacity(ui.colours.of_layer(frame.scene.graph(), tensor), touch.hovered ? 1 : 0.7F);
    ui.outline(cell, is_chosen ? ui.colours.accent : kind, is_chosen ? 3 : 1.5F, 2);

    const float width = ui.px(size.pitch - 4);
    Rect words{cell.centre().x - width / 2, cell.bottom() + ui.px(3), width, ui.px(size.caption)};
    const auto write = [&](const std::string& text, Font font, Colour colour) {
        if (words.height >= ui.px(14))
            ui.text(words.cut_top(ui.px(14)), text, font, colour, Align::Centre);
    };
    write(short_title(frame.scene, tensor), Font::Caption,
          is_chosen ? ui.colours.accent : ui.colours.text);
    write(frame.scene.graph().tensors[tensor].modules.empty()
              ? short_name(frame.scene.name(tensor))
              : caption_within(frame, tensor, width),
          Font::Tiny, ui.colours.muted);
    write(format_layout(frame.scene.layout(tensor)), Font::Tiny, ui.colours.muted);

    respond_as_layer(frame, tensor, touch);
    if (touch.hovered && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left))
        frame.commands.run("view.maps");
}

void draw_controls(Frame& frame, Rect row) {
    Ui& ui = frame.ui;
    if (Ui::is_figure()) return;
    row.cut_left(ui.text(row, "Size", Font::Small, ui.colours.muted), ui.px(6));
    ui.segments("graph", row.cut_left(ui.segments_width(kDetails), ui.px(12)), kDetails,
                frame.settings.graph_detail);
    if (ui.button("graph.find", row.cut_left(ui.px(96), ui.px(12)),
                  {"Find a layer…", "By name or kind (Ctrl+L)"})) {
        frame.commands.run("layer.find");
    }
    ui.text(row,
            fmt::format("{} tensors; double-click one for its maps",
                        format_count(frame.scene.graph().tensor_count())),
            Font::Small, ui.colours.muted, Align::Right);
}

}  // namespace

void GraphView::draw(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    draw_layer_sentence(frame, area);
    draw_controls(frame, cut_control_row(ui, area));
    const CellSize& size = kSizes[static_cast<int>(frame.settings.graph_detail)];
    const float room = area.width - ImGui::GetStyle().ScrollbarSize - 2 * ui.px(kMargin);
    const int columns = std::max(1, static_cast<int>(room / ui.px(size.pitch)));
    if (graph_.lock() != frame.scene.model().graph || layout_.value().columns != columns) {
        graph_ = frame.scene.model().graph;
        layout_.emplace(frame.scene.graph(), columns);
        revealed_ = -1;
    }
    std::vector<PlacedLine> lines;
    float height = ui.px(6);
    for (int index = 0; index < std::ssize(layout_->lines); ++index) {
        height += lines.emplace_back(ui, *layout_, index, size).height();
    }
    ui.scrolling("graph", area, {area.width, height}, [&](Rect rest) {
        const float top = rest.top;
        rest.cut_top(ui.px(6));
        for (PlacedLine& line : lines) {
            const Rect band = rest.cut_top(line.height());
            line.move_to(band.origin());
            if (!band.overlaps(area)) continue;
            draw_links(frame, line);
            for (const TensorId tensor : line.line().tensors)
                draw_tensor(frame, tensor, line.cell(tensor), size);
        }
        const TensorId chosen = frame.selection.layer();
        const Rect cell = lines[layout_->places[chosen].column / columns].cell(chosen);
        const bool is_in_sight =
            cell.top >= area.top && cell.bottom() + ui.px(size.caption) <= area.bottom();
        if (chosen != revealed_ && !is_in_sight)
            ImGui::SetScrollY(cell.centre().y - top - area.height / 2);
        if (is_in_sight) revealed_ = chosen;
    });
}

template <>
ViewType describe_view<struct GraphTag>() {
    return {.id = "graph",
            .heading = Heading::Network,
            .title = "Graph",
            .menu_label = "Graph",
            .key = "6",
            .tip = "Every layer, and how they connect",
            .make = make_view<GraphView>};
}

}  // namespace convscope::app
