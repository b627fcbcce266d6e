#include "engine/render/figure.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/base/quantile.hpp"
#include "engine/base/text.hpp"
#include "engine/explain/channels/patch_scan.hpp"
#include "engine/graph/description.hpp"
#include "engine/image/transform.hpp"
#include "engine/model/input.hpp"
#include "engine/model/predictions.hpp"
#include "engine/model/target.hpp"
#include "engine/render/output_picture.hpp"
#include "engine/render/task_pictures.hpp"

namespace convscope {
namespace {

class FigureRenderer {
public:
    FigureRenderer(const Model& model, const Tensor& input, const ExplainResult& result)
        : model_(model), graph_(*model.graph), input_(input), result_(result), unit_(result.unit) {}

    void draw(const SignedMap& kind, Figure& figure) const {
        // Outside the receptive field the map is zero, so that part is left out.
        const Field field =
            result_.is_about_output()
                ? whole_input()
                : clipped_to_input(graph_, receptive_field(graph_, unit_.tensor, unit_.position));
        const bool is_whole = field.width() * field.height() == model_.input().layout().plane();
        const bool is_summed = kind.is_attribution || !model_.takes_images();
        const Tensor map = is_summed ? summed_over_channels(result_.map) : result_.map;
        figure.summary = subject(true);
        figure.pictures = {
            {is_whole ? "The input"
                      : fmt::format("The {}×{} pixels that it sees", field.width(), field.height()),
             cropped(picture_of(input_), field, 0)},
            {with_range(kind.caption, map), cropped(signed_in_colour(map), field, 0),
             signed_scale(as_planes(map))}};
    }

    void draw(const Heatmap& kind, Figure& figure) const {
        figure.summary = subject_at_layer();
        const Image picture = picture_of(input_);
        figure.pictures = {{"The input", picture},
                           {with_range(kind.caption, result_.map),
                            heat_over(picture, result_.map, part_that_is_read()),
                            ColourScale::spanning(ColourMap::Ember,
                                                  largest_finite_magnitude(result_.map.values))}};
    }

    void draw(const ScoreGrid& grid, Figure& figure) const {
        const auto confidence = [&](float value) {
            return predicts_classes(model_) && !result_.subject
                       ? format_confidence({0, value}, model_.card.output)
                       : format_value(value);
        };
        figure.pictures = {{"The input", picture_of(input_)}};
        if (result_.is_about_output()) {
            const auto [low, high] = std::ranges::minmax(result_.map.values);
            figure.pictures.push_back(
                {fmt::format("{}: {} to {}", result_.subject ? "Target" : "Class", confidence(low),
                             confidence(high)),
                 cell_map(result_.map), scale_over(result_.map)});
        }
        if (!grid.winners.values.empty())
            figure.pictures.push_back({"The winning class", at_input_size(winners(grid, figure))});
        figure.summary =
            fmt::format("{}; {} with nothing covered", subject(false),
                        result_.is_about_output() ? confidence(grid.unchanged_score)
                                                  : format_value(grid.unchanged_activation));
        const auto [weakest, strongest] = std::ranges::minmax(grid.activations.values);
        figure.pictures.push_back(
            {fmt::format("{} {}: {} to {}", graph_.tensors[unit_.tensor].label(), unit_.channel,
                         format_value(weakest), format_value(strongest)),
             cell_map(grid.activations), scale_over(grid.activations)});
    }

    void draw(const Gallery& gallery, Figure& figure) const {
        figure.summary =
            fmt::format("{}, in {} photos", subject(false),
                        format_count(gallery.photos_scanned - std::ssize(gallery.skipped)));
        if (!gallery.skipped.empty())
            figure.summary +=
                fmt::format("; {} left out", format_count(std::ssize(gallery.skipped)));
        for (const std::string& reason : gallery.skipped)
            figure.warnings.push_back("skipped " + reason);
        if (!gallery.cache_trouble.empty()) figure.warnings.push_back(gallery.cache_trouble);
        std::vector<Image> patches;
        std::vector<Image> deconvs;
        for (const Patch& patch : gallery.patches) {
            const Image projection = signed_in_colour(patch.deconv);
            const Field field = centre_of_field(graph_, unit_.tensor, patch.field);
            patches.push_back(enlarged(cropped(picture_of(patch.input), field, 128), 64));
            deconvs.push_back(enlarged(
                cropped(projection, field, model_.input().layout().channels == 3 ? 128 : 16), 64));
        }
        if (!patches.empty()) {
            const int gap = std::max(2, patches.front().width / 40);
            figure.pictures = {{"The strongest patches", tiled(patches, 3, 3, gap)},
                               {"Their deconvs", tiled(deconvs, 3, 3, gap)}};
        } else if (result_.progress >= 1) {
            figure.pictures = {{"It fires on none of these photos", empty_picture(224, 224)}};
        }
    }

    void draw(const SynthesisedInput& kind, Figure& figure) const {
        figure.summary = subject(false);
        figure.pictures = {{kind.caption, picture_of(result_.map)}};
    }

    /// The slice in which the map is strongest.
    Figure of_volume() const {
        const MapLayout input = model_.input().layout();
        const auto* heat = std::get_if<Heatmap>(&result_.kind);
        const MapLayout size = heat ? graph_.tensors[unit_.tensor].layout() : input;
        Floats sum(size.plane(), 0.0F);
        for (std::size_t i = 0; i < result_.map.values.size(); ++i)
            sum[i % sum.size()] += result_.map.values[i];
        std::vector<double> strengths(size.depth);
        for (std::size_t i = 0; i < sum.size(); ++i)
            strengths[i / size.slice()] += std::abs(sum[i]);
        const auto own = static_cast<int>(std::ranges::max_element(strengths) - strengths.begin());
        const Floats values(&sum[own * size.slice()], &sum[own * size.slice()] + size.slice());
        const int slice = (2 * own + 1) * input.depth / (2 * size.depth);
        const Image picture = backdrop_of(model_, input_, slice);
        const Tensor plane{{1, 1, size.height, size.width}, values};
        const std::string words = with_range(caption(), result_.map);
        return {
            heat ? subject_at_layer() : subject(false),
            {{fmt::format("Slice {}, where it is strongest", slice), picture},
             heat ? Picture{words,
                            heat_over(picture, {{size.height, size.width}, values}, whole_input()),
                            ColourScale::spanning(ColourMap::Ember,
                                                  largest_finite_magnitude(values))}
                  : Picture{words, signed_picture(plane), signed_scale(plane)}}};
    }

    /// The signal as lines, over the map as shades.
    Figure of_signal() const {
        const MapLayout input = model_.input().layout();
        Tensor map = result_.map;
        if (const auto* grid = std::get_if<ScoreGrid>(&result_.kind)) {
            for (float& value : map.values)
                value = (result_.is_about_output() ? grid->unchanged_score
                                                   : grid->unchanged_activation) -
                        value;
        }
        const int rows = std::holds_alternative<SignedMap>(result_.kind) ? input.channels : 1;
        return {std::holds_alternative<Heatmap>(result_.kind) ? subject_at_layer() : subject(false),
                {{with_range(caption(), map), signal_picture(input_, input, map.values, rows)}}};
    }

    /// Outlines the box or the region, and takes a letterbox's border away.
    void finish(Figure& figure) const {
        const Field all = whole_input();
        const Field content = content_of(input_, model_);
        for (Picture& picture : figure.pictures) {
            if (picture.image.width != all.width() || picture.image.height != all.height() ||
                picture.image.channels != 3)
                continue;
            if (result_.subject)
                outline_on(picture.image, result_.subject->outline, {120, 225, 255});
            picture.image = cropped(picture.image, content, 0);
        }
    }

    HeatOverlay overlay() const {
        HeatOverlay overlay{picture_of(input_), result_.map, whole_input()};
        Floats& values = overlay.map.values;
        if (const auto* grid = std::get_if<ScoreGrid>(&result_.kind)) {
            for (float& value : values) value = std::max(grid->unchanged_score - value, 0.0F);
        } else if (std::holds_alternative<Heatmap>(result_.kind)) {
            overlay.field = part_that_is_read();
        } else {
            overlay.map = summed_over_channels(result_.map);
            overlay.map.shape.erase(overlay.map.shape.begin(), overlay.map.shape.begin() + 2);
            for (float& value : values) value = std::isfinite(value) ? std::abs(value) : 0;
            // A few pixels of a gradient are far above the rest, and would leave those dark.
            overlay.peak = static_cast<float>(quantile({values.begin(), values.end()}, 0.995));
        }
        if (overlay.peak == 0) overlay.peak = largest_finite_magnitude(values);
        const Field content = content_of(input_, model_);
        overlay.picture = cropped(overlay.picture, content, 0);
        const Field& whole = overlay.field;
        overlay.field = {whole.top - content.top, whole.left - content.left,
                         whole.bottom - content.top, whole.right - content.left};
        return overlay;
    }

private:
    Image picture_of(const Tensor& input) const {
        if (model_.takes_images()) return with_channels(convscope::picture_of(input, model_), 3);
        return signed_picture(summed_over_channels(input));
    }

    Field whole_input() const {
        const MapLayout input = model_.input().layout();
        return {0, 0, input.height - 1, input.width - 1};
    }

    /// The whole input, unless the model crops it before its first filters.
    Field part_that_is_read() const {
        TensorId read = unit_.tensor;
        while (follows_filters(graph_, read))
            read = std::ranges::max(graph_.producer(read)->inputs);
        const std::optional<Placement> at = placement_on_input(graph_, read);
        if (!at) return whole_input();
        const auto edge = [](const AxisPlacement& axis, int place) {
            return static_cast<int>(std::lround(axis.first + (place - 0.5) * axis.step));
        };
        const MapLayout size = graph_.tensors[read].layout();
        return clipped_to_input(graph_,
                                {edge(at->y, 0), edge(at->x, 0), edge(at->y, size.height) - 1,
                                 edge(at->x, size.width) - 1});
    }

    Tensor as_planes(Tensor map) const {
        const MapLayout input = model_.input().layout();
        map.shape = {1, std::ssize(map.values) / input.plane(), input.height, input.width};
        return map;
    }

    Image signed_in_colour(const Tensor& map) const {
        return signed_picture(as_planes(map), model_.card.preprocessing.order);
    }

    std::string caption() const {
        return std::visit(
            [](const auto& kind) -> std::string {
                if constexpr (requires { kind.caption; }) return kind.caption;
                return "The fall when covered";
            },
            result_.kind);
    }

    std::string subject_at_layer() const {
        if (result_.subject && result_.subject->is_of_all_layers) return subject(false);
        return fmt::format("{}, at {}", subject(false), graph_.tensors[unit_.tensor].label());
    }

    std::string subject(bool with_position) const {
        if (result_.subject) return result_.subject->words;
        if (result_.class_index && model_.task == Task::Segment &&
            !model_.card.labels.names.empty())
            return class_name(model_, *result_.class_index) + ", all pixels";
        if (result_.class_index && !model_.gives_classes()) {
            return fmt::format("{}, {}{}", graph_.tensors[scores_of(model_)].label(),
                               class_name(model_, *result_.class_index),
                               gives_class_maps(model_) ? ", all pixels" : "");
        }
        if (result_.class_index >= std::ssize(model_.card.labels.names))
            return model_.label(*result_.class_index);
        if (result_.class_index)
            return fmt::format("{} (class {})", model_.label(*result_.class_index),
                               *result_.class_index);
        const TensorDesc& tensor = graph_.tensors[unit_.tensor];
        const MapLayout layout = tensor.layout();
        if (layout.is_vector()) return fmt::format("{}, unit {}", tensor.label(), unit_.channel);
        const std::string place = ", " + format_position(layout, unit_.position);
        return fmt::format("{}, channel {}{}", tensor.label(), unit_.channel,
                           with_position ? place : "");
    }

    static std::string with_range(const std::string& caption, const Tensor& map) {
        if (is_all_zero(map.values)) return "Empty: zero everywhere";
        const auto [low, high] = std::ranges::minmax(map.values);
        return fmt::format("{}: {:.3g} to {:.3g}", caption, low, high);
    }

    Tensor summed_over_channels(const Tensor& map) const {
        const Shape shape = model_.input().layout().as_picture();
        Tensor sum{{1, 1, shape[2], shape[3]}, Floats(shape[2] * shape[3], 0.0F)};
        for (std::size_t i = 0; i < map.values.size(); ++i)
            sum.values[i % sum.values.size()] += map.values[i];
        return sum;
    }

    Image at_input_size(const Image& cells) const {
        return cropped(enlarged(cells, cells.height * std::get<ScoreGrid>(result_.kind).stride),
                       whole_input(), 0);
    }

    /// From the map's minimum to its maximum.
    static ColourScale scale_over(const Tensor& map) {
        const auto [low, high] = std::ranges::minmax(map.values);
        const bool varies = high > low && std::isfinite(high - low);
        return varies ? ColourScale{ColourMap::Ember, low, high} : ColourScale{};
    }

    Image cell_map(const Tensor& map) const {
        const auto width = static_cast<int>(map.shape[1]);
        if (is_all_zero(map.values))
            return at_input_size(empty_picture(width, static_cast<int>(map.shape[0])));
        return at_input_size(coloured(map.values, width, scale_over(map)));
    }

    Image winners(const ScoreGrid& grid, Figure& figure) const {
        const Floats& classes = grid.winners.values;
        std::map<int, int> wins;
        for (const float index : classes) ++wins[static_cast<int>(index)];
        std::vector<std::pair<int, int>> ranked(wins.begin(), wins.end());
        std::ranges::stable_sort(ranked, std::greater{}, &std::pair<int, int>::second);
        std::map<int, Rgb8> colours;
        for (std::size_t i = 0; i < ranked.size(); ++i) {
            const bool is_named = i < kClassColours.size();
            colours[ranked[i].first] = is_named ? kClassColours[i] : kOtherClasses;
            if (i <= kClassColours.size())
                figure.legend.emplace_back(
                    colours[ranked[i].first],
                    is_named ? class_name(model_, ranked[i].first) : "others");
        }
        Image image = Image::black(static_cast<int>(grid.winners.shape[1]),
                                   static_cast<int>(grid.winners.shape[0]), 3);
        for (std::size_t i = 0; i < classes.size(); ++i)
            std::ranges::copy(colours[static_cast<int>(classes[i])], &image.samples[3 * i]);
        return image;
    }

    const Model& model_;
    const Graph& graph_;
    const Tensor& input_;
    const ExplainResult& result_;
    Unit unit_;
};

}  // namespace

std::string class_name(const Model& model, int index) {
    if (model.gives_classes() || model.detector) return model.label(index);
    if (model.task == Task::Segment && !model.card.labels.names.empty())
        return model.label(explainable_classes(model) == 1 ? 1 : index);
    return fmt::format("{} {}", gives_class_maps(model) ? "channel" : "value", index);
}

Figure render_figure(const Model& model, const Tensor& input, const ExplainResult& result) {
    const FigureRenderer renderer(model, input, result);
    Figure figure;
    if (model.input().layout().depth > 1) {
        figure = renderer.of_volume();
    } else if (model.input().layout().is_signal) {
        figure = renderer.of_signal();
    } else {
        std::visit([&](const auto& kind) { renderer.draw(kind, figure); }, result.kind);
        if (result.is_about_output() && !std::holds_alternative<SynthesisedInput>(result.kind))
            renderer.finish(figure);
    }
    figure.layer = result.unit.tensor;
    return figure;
}

HeatOverlay overlay_of(const Model& model, const Tensor& input, const ExplainResult& result) {
    if (model.input().layout().depth > 1 || model.input().layout().is_signal)
        throw InputError("only a picture can lie under an explanation here");
    return FigureRenderer(model, input, result).overlay();
}

Image as_one_picture(const Figure& figure) {
    constexpr int kLowest = 400;
    std::vector<Image> images;
    images.reserve(figure.pictures.size());
    for (const Picture& picture : figure.pictures)
        images.push_back(enlarged(picture.image, kLowest));
    return tiled(images, static_cast<int>(images.size()), 1, images.front().height / 32);
}

}  // namespace convscope
