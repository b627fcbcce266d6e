#include <fmt/core.h>

#include "app/widgets/network/layer_header.hpp"
#include "app/widgets/network/map_details.hpp"
#include "app/widgets/network/tile_grid.hpp"

namespace convscope::app {
namespace {

std::string sentence_about(const Frame& frame, const FilterPictures& filters) {
    const std::string& name = frame.scene.label(filters.layer());
    if (filters.is_colour())
        return fmt::format("The filters of {}: each is the patch of colour that excites it most.",
                           name);
    return fmt::format(
        "{} of {}{}. Orange excites, blue inhibits.",
        filters.has_sheet() ? "The filters"
                            : fmt::format("The weights of unit {}", frame.selection.channel()),
        name, filters.slices().channels > 1 ? ", a tile for each input channel" : "");
}

/// The weights behind each channel of the chosen layer.
class FiltersView final : public View {
public:
    explicit FiltersView(const ViewContext& context) : context_(context) {}

    bool has_grid() const override {
        const auto filters =
            FilterPictures::of(context_.document.scene()->model(), context_.selection.layer());
        return filters && filters->has_sheet();
    }

    void draw(Frame& frame, Rect area) override {
        const auto filters = FilterPictures::of(frame.scene.model(), frame.selection.layer());
        draw_layer_sentence(frame, area, filters ? sentence_about(frame, *filters) : "");
        if (!require_drawable_layer(frame, area)) return;
        Rect row = cut_control_row(frame.ui, area);
        if (!filters) {
            draw_message(
                frame.ui, area,
                "No weights lie behind this tensor. Choose a convolution or a dense layer.");
        } else if (filters->has_sheet()) {
            draw_grid_controls(frame, row);
            grid_.draw_filters(frame, area, *filters);
        } else {
            draw_filter(frame, area, *filters, frame.textures["filters.weights"]);
        }
    }

private:
    ViewContext context_;
    TileGrid grid_;
};

}  // namespace

template <>
ViewType describe_view<struct FiltersTag>() {
    return {.id = "filters",
            .title = "Filters",
            .menu_label = "Filters",
            .key = "2",
            .tip = "The learned weights behind each channel",
            .make = make_view<FiltersView>};
}

}  // namespace convscope::app
