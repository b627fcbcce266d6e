#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/views/filters/filter_editor.hpp"
#include "app/views/filters/strongest_inputs.hpp"
#include "app/widgets/colour_bar.hpp"
#include "app/widgets/network/layer_header.hpp"
#include "app/widgets/network/map_details.hpp"
#include "app/widgets/network/tile_grid.hpp"

namespace convscope::app {
namespace {

enum class Shown : std::uint8_t { All, Strongest, Edit };

constexpr std::array<std::string_view, 3> kShownNames{"all", "strongest", "edit"};
constexpr std::array<Segment, 3> kShownChoices{
    {{"all", "All", "Every weight, as a picture"},
     {"strongest", "Strongest", "The input channels that the chosen filter weighs most"},
     {"edit", "Edit", "Change the chosen filter, and watch its map and the prediction (Y)"}}};

/// With more kernels than this, a picture of them all is only noise.
bool is_deep(const FilterPictures& filters) {
    constexpr int kMostReadable = 8;
    return filters.shape().channels > kMostReadable || !filters.has_sheet();
}

std::string sentence_about(const Frame& frame, const FilterPictures& filters, Shown shown) {
    const std::string& name = frame.scene.label(filters.layer());
    const std::string own = fmt::format("{} {} of {}", filters.is_dense() ? "unit" : "filter",
                                        frame.selection.channel(), name);
    if (shown == Shown::Edit)
        return fmt::format("Change {}, and its feature map and the prediction follow.", own);
    if (shown == Shown::Strongest)
        return fmt::format("The strongest of the {} inputs to {}. Orange excites, blue inhibits.",
                           format_count(filters.shape().channels), own);
    if (filters.is_colour())
        return fmt::format("The filters of {}: each is the patch of colour that excites it most.",
                           name);
    return fmt::format("{}{}. Orange excites, blue inhibits.",
                       filters.has_sheet() ? "The filters of " + name : "The weights of " + own,
                       filters.shape().channels > 1 ? ", a kernel for each input channel" : "");
}

/// The weights behind each channel of the chosen layer.
class FiltersView final : public View {
public:
    explicit FiltersView(const ViewContext& context) : context_(context) {
        context.commands.add({.id = "filter.edit",
                              .menu = "Edit",
                              .label = "Edit the filter",
                              .key = "Y",
                              .run =
                                  [this] {
                                      is_editing_ = true;
                                      context_.commands.run("view.filters");
                                  },
                              .is_enabled = [this] { return chosen_filters().has_value(); }});
    }

    bool has_grid() const override {
        const auto filters = chosen_filters();
        return filters && filters->has_sheet() && shown_for(*filters) == Shown::All;
    }

    void draw(Frame& frame, Rect area) override {
        const auto filters = chosen_filters();
        draw_layer_sentence(frame, area,
                            filters ? sentence_about(frame, *filters, shown_for(*filters)) : "",
                            filters ? std::optional(filters->layer()) : std::nullopt);
        if (!require_drawable_layer(frame, area)) return;
        Rect row = cut_control_row(frame.ui, area);
        if (!filters) {
            return draw_message(
                frame.ui, area,
                "No weights lie behind this tensor. Choose a convolution or a dense layer.");
        }
        const Shown shown = shown_for(*filters);
        draw_choice(frame.ui, row, *filters);
        if (shown == Shown::All) {
            draw_all(frame, area, row, *filters);
        } else if (shown == Shown::Edit) {
            draw_editor(frame, area, row, *filters);
        } else if (const std::optional<int> kernel = strongest_.draw(frame, area, row, *filters)) {
            editor_.kernel = kernel;
            edited_ = {filters->layer(), frame.selection.channel()};
            is_editing_ = true;
        }
    }

    void on_new_model() override { editor_.kernel.reset(); }

    void save(SavedFields& fields, std::vector<SavedPart>& /*parts*/, bool is_shown) override {
        const auto filters = chosen_filters();
        if (!is_shown || !filters) return;
        fields.set_choice("filters", kShownNames, shown_for(*filters));
        if (is_editing_ && editor_.kernel) fields.values["kernel"] = *editor_.kernel;
    }

    void restore(const SavedFields& fields, bool /*is_shown*/) override {
        is_editing_ = false;
        browsed_ = kUsual;
        const auto filters = chosen_filters();
        if (!filters) return;
        show(*filters, fields.choice("filters", kShownNames, shown_for(*filters)));
        editor_.kernel = fields.get<int>("kernel");
        edited_ = {filters->layer(), context_.selection.channel()};
    }

private:
    static constexpr std::array kUsual{Shown::All, Shown::Strongest};

    std::optional<FilterPictures> chosen_filters() const {
        return FilterPictures::of(context_.document.scene()->model(), context_.selection.layer());
    }
    Shown shown_for(const FilterPictures& filters) const {
        return is_editing_ ? Shown::Edit : browsed_[is_deep(filters) ? 1 : 0];
    }
    void show(const FilterPictures& filters, Shown shown) {
        is_editing_ = shown == Shown::Edit;
        if (!is_editing_) browsed_[is_deep(filters) ? 1 : 0] = shown;
    }

    void draw_choice(Ui& ui, Rect& row, const FilterPictures& filters) {
        Shown shown = shown_for(filters);
        ui.segments("filters", row.cut_left(ui.segments_width(kShownChoices), ui.px(kPadding)),
                    kShownChoices, shown);
        show(filters, shown);
    }

    void draw_all(Frame& frame, const Rect& area, Rect row, const FilterPictures& filters) {
        if (filters.has_sheet()) {
            draw_grid_controls(frame, row);
            grid_.draw_filters(frame, area, filters);
        } else {
            draw_filter(frame, area, filters, frame.textures["filters.weights"]);
        }
        if (filters.is_colour() || row.width < frame.ui.px(120)) return;
        draw_colour_bar(frame.ui, row,
                        filters.scale(frame.selection.channel(), frame.settings.theme));
        if (frame.ui.area("colour bar", row).hovered)
            frame.ui.tooltip({}, "The range of the chosen filter. Each has its own.");
    }

    void draw_editor(Frame& frame, const Rect& area, const Rect& row,
                     const FilterPictures& filters) {
        const std::pair subject(filters.layer(), frame.selection.channel());
        const int lowest = filters.is_colour() ? FilterEditor::kAllColours : 0;
        if (std::exchange(edited_, subject) != subject || editor_.kernel < lowest ||
            editor_.kernel >= filters.shape().channels) {
            editor_.kernel =
                filters.is_colour() ? lowest : strongest_.ranking(frame, filters).front();
            editor_.stop_typing();
        }
        editor_.draw(frame, area, row,
                     FilterPictures::of(frame.scene.unedited->model, filters.layer()).value());
    }

    ViewContext context_;
    std::array<Shown, 2> browsed_ = kUsual;  ///< For shallow layers, and for deep ones.
    bool is_editing_ = false;
    std::pair<TensorId, int> edited_;  ///< The filter that the editor's kernel was chosen for.
    TileGrid grid_;
    StrongestInputs strongest_;
    FilterEditor editor_;
};

}  // namespace

template <>
ViewType describe_view<struct FiltersTag>() {
    return {
        .id = "filters",
        .title = "Filters",
        .menu_label = "Filters",
        .key = "2",
        .tip = "The learned weights behind each channel, to read or to edit",
        .needs_channel = true,
        .suits =
            [](const Model& model) {
                return std::ranges::any_of(model.graph->nodes, has_filters, &Node::op);
            },
        .fields = {{"filters", SavedField::Type::Choice, {kShownNames.begin(), kShownNames.end()}},
                   {"kernel", SavedField::Type::Number}},
        .make = make_view<FiltersView>};
}

}  // namespace convscope::app
