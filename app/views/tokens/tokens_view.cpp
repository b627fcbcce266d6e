// A transformer's tokens on the picture: where each head looks, and their principal components.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/widgets/network/layer_header.hpp"
#include "app/widgets/network/result_drawing.hpp"
#include "app/widgets/number_grid.hpp"
#include "engine/graph/axes/attention_layers.hpp"
#include "engine/image/transform.hpp"
#include "engine/render/task_pictures.hpp"

namespace convscope::app {
namespace {

enum class TokenDisplay : std::uint8_t { Attention, Components };

constexpr std::array<std::string_view, 2> kDisplayNames{"attention", "components"};
constexpr std::array<Segment, 2> kDisplays{
    {{"attention", "Attention", "Where each head looks from one token"},
     {"components", "Components",
      "The tokens' first three principal components, as red, green and blue"}}};
constexpr int kHeadSide = 192;

/// The module that holds the softmax, if the exporter recorded one.
const std::string& name_of(const Graph& graph, const AttentionLayer& layer) {
    const TensorDesc& weights = graph.tensors[layer.weights];
    return weights.modules.empty() ? weights.label() : weights.modules.back();
}

std::string name_of_query(const AttentionLayer& layer, int query) {
    const std::optional<TokenGrid>& grid = layer.query_grid;
    if (!grid) return fmt::format("query {}", query);
    const int patch = query - grid->first;
    if (patch >= 0 && patch < grid->count())
        return fmt::format("the patch in row {}, column {}", patch / grid->width,
                           patch % grid->width);
    return query == 0 ? "the class token" : fmt::format("token {}", query);
}

class TokensView final : public View {
public:
    void on_new_model() override {
        layers_.reset();
        query_.reset();
        layer_.reset();
    }

    void draw_title(Frame& frame, Rect row) override {
        frame.ui.text(row, "Tokens", Font::Title, frame.ui.colours.text);
    }

    void draw(Frame& frame, Rect area) override {
        Ui& ui = frame.ui;
        if (!layers_) layers_ = attention_layers_of(frame.scene.graph());
        Rect row = cut_control_row(ui, area);
        if (!layers_->empty())
            ui.segments("tokens.display",
                        row.cut_left(ui.segments_width(kDisplays), ui.px(kPadding)), kDisplays,
                        display_);
        if (display_ == TokenDisplay::Components || layers_->empty())
            return draw_components(frame, area);
        const int count = static_cast<int>(layers_->size());
        int index = std::clamp(layer_.value_or(count - 1), 0, count - 1);
        if (count > 1)
            index =
                ui.slider("tokens.layer", row.cut_left(ui.px(150), ui.px(kPadding)),
                          fmt::format("Layer {} of {}", index + 1, count), index + 1, 1, count) -
                1;
        layer_ = index;
        ui.text(row, name_of(frame.scene.graph(), (*layers_)[index]), Font::Small,
                ui.colours.muted);
        draw_attention(frame, area, (*layers_)[index]);
    }

    void save(SavedFields& fields, std::vector<SavedPart>& /*parts*/, bool is_shown) override {
        if (!is_shown) return;
        fields.set_choice("tokens", kDisplayNames, display_);
        if (layer_) fields.values["attention_layer"] = *layer_;
        if (query_) fields.values["query"] = *query_;
    }
    void restore(const SavedFields& fields, bool /*is_shown*/) override {
        display_ = fields.choice("tokens", kDisplayNames, TokenDisplay::Attention);
        layer_ = fields.get<int>("attention_layer");
        query_ = fields.get<int>("query");
    }

private:
    /// The chosen layer if it holds tokens, and otherwise the last one that does.
    static TensorId tokens_to_colour(const Frame& frame) {
        const Graph& graph = frame.scene.graph();
        TensorId tensor =
            graph.tensors[frame.selection.layer()].tokens && frame.selection.has_chosen_layer()
                ? frame.selection.layer()
                : graph.tensor_count() - 1;
        while (tensor > Graph::kInput && !graph.tensors[tensor].tokens) --tensor;
        return tensor;
    }

    static void draw_components(Frame& frame, Rect area) {
        Ui& ui = frame.ui;
        const Scene& scene = frame.scene;
        const TensorId tensor = tokens_to_colour(frame);
        ui.sentence(
            "explanation", area,
            fmt::format(
                "Patches of like colour have like tokens in {}. Choose another layer in the strip.",
                scene.label(tensor)),
            ui.colours.muted);
        area.cut_top(ui.px(kGap));
        draw_backdrop(frame, PictureFrame::within(
                                 scene, area.cut_left(std::floor((area.width - ui.px(kGap)) / 2),
                                                      ui.px(kGap))));
        const PictureFrame place = PictureFrame::within(scene, area);
        place.draw(frame.textures["tokens.components"].get(
            scene.snapshot, {tensor, 0, 0}, Sampling::Sharp, [&] {
                return component_colours(scene.snapshot->read_slice(tensor, 0),
                                         scene.layout(tensor));
            }));
        ui.mark("tokens.components", place.shown);
        ui.offer_picture(place.shown);
    }

    /// The chosen box's query for learned queries; else the class token, or the middle patch.
    int usual_query(Frame& frame, const AttentionLayer& layer) const {
        const std::optional<TokenGrid>& grid = layer.query_grid;
        const std::vector<Detection>& boxes = frame.selection.task.boxes(frame.scene);
        int query = grid && grid->first == 0 ? grid->height / 2 * grid->width + grid->width / 2 : 0;
        if (!grid && !boxes.empty())
            return std::min(frame.selection.task.chosen_box(frame.scene).value_or(boxes[0]).row,
                            layer.queries - 1);
        if (query_ && *query_ >= 0 && *query_ < layer.queries) query = *query_;
        return query;
    }

    /// A chip for each token that is set apart from the grid. Returns the one under the cursor.
    std::optional<int> draw_tokens_apart(Frame& frame, Rect row, const AttentionLayer& layer,
                                         int chosen) {
        Ui& ui = frame.ui;
        const TokenGrid& grid = layer.query_grid.value();
        std::optional<int> pointed;
        for (int token = 0; token < layer.queries;
             token += token + 1 == grid.first ? grid.count() + 1 : 1) {
            if (token >= grid.first && token < grid.first + grid.count()) continue;
            const std::string label = token == 0 ? "Class token" : std::to_string(token);
            const float width = ui.text_width(label, Font::Small) + ui.px(16);
            if (width > row.width) break;
            const Rect chip = row.cut_left(width, ui.px(4));
            ui.fill(chip, ui.colours.control, kRounding);
            const Touch touch =
                ui.row(fmt::format("tokens.apart.{}", token), chip, token == chosen);
            ui.text(chip, label, Font::Small, token == chosen ? ui.colours.accent : ui.colours.text,
                    Align::Centre);
            if (touch.hovered) pointed = token;
            if (touch.clicked) query_ = token;
        }
        return pointed;
    }

    /// The picture, on which the cursor picks the query. Returns that.
    int draw_query_picker(Frame& frame, Rect area, const AttentionLayer& layer) {
        Ui& ui = frame.ui;
        int query = usual_query(frame, layer);
        const std::optional<TokenGrid>& grid = layer.query_grid;
        const Rect chips = area.cut_bottom(ui.px(kControlHeight), ui.px(6));
        const PictureFrame place = PictureFrame::within(frame.scene, area);
        draw_backdrop(frame, place);
        const Touch touch = ui.area("tokens.picture", place.shown);
        if (!grid) {
            const std::optional<int> box =
                touch.hovered ? box_under_cursor(frame, place) : std::nullopt;
            draw_boxes(frame, place, true, box);
            if (box && touch.clicked) frame.selection.select_box(*box);
            return box ? std::min(frame.selection.task.boxes(frame.scene)[*box].row,
                                  layer.queries - 1)
                       : query;
        }
        query = draw_tokens_apart(frame,
                                  {place.shown.left, place.shown.bottom() + ui.px(6),
                                   place.shown.width, chips.height},
                                  layer, query)
                    .value_or(query);
        const Cells cells{place.whole, {1, grid->height, grid->width}};
        if (touch.hovered) query = grid->first + cells.under_cursor();
        if (touch.clicked) query_ = query;
        if (query >= grid->first && query < grid->first + grid->count())
            ui.outline(cells.cell(query - grid->first), IM_COL32(120, 225, 255, 255), 2);
        return query;
    }

    void draw_attention(Frame& frame, Rect area, const AttentionLayer& layer) {
        Ui& ui = frame.ui;
        Rect sentence = area.cut_top(ui.px(22), ui.px(6));
        const int query = draw_query_picker(
            frame, area.cut_left(std::round(0.36F * area.width), ui.px(16)), layer);
        ui.text(
            sentence,
            fmt::format("Where each head looks from {}.{}", name_of_query(layer, query),
                        Ui::advice(fmt::format(" Point at {} for another, and click to keep it.",
                                               layer.query_grid ? "a patch" : "a box"))),
            Font::Body, ui.colours.muted);
        Floats weights(std::size_t{1} * layer.heads * layer.keys);
        const Snapshot& snapshot = *frame.scene.snapshot;
        snapshot.execution().read(
            snapshot.plan().offsets[layer.weights] + std::int64_t{query} * layer.keys, weights,
            layer.heads, std::int64_t{layer.queries} * layer.keys);

        const Rect one = PictureFrame::within(frame.scene, area).shown;
        const float gap = ui.px(6);
        const float caption = ui.px(18);
        const auto width_in = [&](int columns) {
            return std::floor(
                std::min((area.width + gap) / columns - gap,
                         (area.height / kernels::divide_up(layer.heads, columns) - caption) *
                             one.width / one.height));
        };
        const int columns = std::ranges::max(std::views::iota(1, layer.heads + 1), {}, width_in);
        const Point size{width_in(columns), std::round(width_in(columns) * one.height / one.width)};
        const float top = std::round(area.centre().y - kernels::divide_up(layer.heads, columns) *
                                                           (size.y + caption) / 2);
        for (int head = 0; head < layer.heads; ++head) {
            const int row = head / columns;
            const Rect tile{area.left + head % columns * (size.x + gap),
                            top + row * (size.y + caption), size.x, size.y};
            draw_head(frame, tile, layer, {head, query},
                      std::span(weights).subspan(head * layer.keys + layer.key_grid.first,
                                                 layer.key_grid.count()));
        }
    }

    static void draw_head(Frame& frame, const Rect& tile, const AttentionLayer& layer,
                          std::pair<int, int> head_and_query, std::span<const float> patches) {
        Ui& ui = frame.ui;
        const Image& picture = *frame.scene.picture;
        const auto make = [&] {
            const Image small = resample(picture, {0, 0, 1.0 * picture.width, 1.0 * picture.height},
                                         kHeadSide, kHeadSide, Interpolation::Bilinear);
            return heat_over(
                small,
                {{layer.key_grid.height, layer.key_grid.width}, {patches.begin(), patches.end()}},
                {0, 0, kHeadSide - 1, kHeadSide - 1});
        };
        const std::string id = fmt::format("tokens.head.{}", head_and_query.first);
        PictureFrame::within(frame.scene, tile)
            .draw(frame.textures[id].get(frame.scene.snapshot,
                                         {layer.weights, head_and_query.second, 0},
                                         Sampling::Smooth, make));
        ui.text({tile.left, tile.bottom(), tile.width, ui.px(16)},
                fmt::format("Head {}", head_and_query.first), Font::Small, ui.colours.muted,
                Align::Centre);
        if (!ui.area(id, tile).hovered) return;
        ui.tooltip(fmt::format("Head {}", head_and_query.first),
                   fmt::format("The colours reach to its largest weight, {}. The patches get "
                               "{:.0f}% of its attention in all.",
                               format_value(std::ranges::max(patches)),
                               100 * std::reduce(patches.begin(), patches.end())));
    }

    std::optional<std::vector<AttentionLayer>> layers_;
    TokenDisplay display_ = TokenDisplay::Attention;
    std::optional<int> layer_;
    std::optional<int> query_;
};

}  // namespace

template <>
ViewType describe_view<struct TokensTag>() {
    using enum SavedField::Type;
    return {.id = "tokens",
            .kind = ViewType::Kind::Mode,
            .title = "Tokens",
            .menu_label = "Attention and tokens",
            .tip = "Where each attention head looks, and which patches are alike",
            .shows_channel = false,
            .shows_timings = false,
            .suits =
                [](const convscope::Model& model) {
                    return model.takes_images() &&
                           std::ranges::any_of(model.graph->tensors, [](const TensorDesc& t) {
                               return t.tokens.has_value();
                           });
                },
            .fields = {{"tokens", Choice, {kDisplayNames.begin(), kDisplayNames.end()}},
                       {"attention_layer", Number},
                       {"query", Number}},
            .make = make_view<TokensView>};
}

}  // namespace convscope::app
