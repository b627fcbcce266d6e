#include "app/state/explanation.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "app/state/output_picture.hpp"
#include "app/state/wording.hpp"
#include "engine/image/transform.hpp"

namespace convscope::app {
namespace {

class Presenter {
public:
    Presenter(const Model& model, const Tensor& input, const Answer& answer)
        : model_(model),
          graph_(*model.graph),
          input_(input),
          answer_(answer),
          unit_(answer.unit.value()) {}

    void signed_map(Explanation& shown) const {
        // Outside the receptive field the map is zero, so that part is left out.
        const Field field =
            clipped_to_input(graph_, receptive_field(graph_, unit_.tensor, unit_.position));
        const bool is_integral = answer_.method == Method::Integrated;
        const bool is_whole = field.width() * field.height() == model_.input().layout().plane();
        const std::string what = is_integral
                                     ? "Orange speaks for it, blue against"
                                     : std::string(kMethodTitles[static_cast<int>(answer_.method)]);
        shown.summary = subject(true);
        shown.pictures = {
            {is_whole ? "The input"
                      : fmt::format("The {}×{} pixels that it sees", field.width(), field.height()),
             cropped(picture_of(input_), field, 0)},
            {unless_empty(what),
             cropped(signed_in_colour(is_integral ? summed_over_channels() : answer_.map), field,
                     0)}};
    }

    void grad_cam(Explanation& shown) const {
        shown.summary = fmt::format("{}, at {}", subject(false), graph_.tensors[unit_.tensor].name);
        const Image picture = picture_of(input_);
        shown.pictures = {
            {"The input", picture},
            {unless_empty("Where the evidence lies"),
             heat_over(picture, answer_.map, placement_on_input(graph_, unit_.tensor).value())}};
    }

    void occlusion(Explanation& shown) const {
        const auto confidence = [&](float value) {
            return format_confidence({0, value}, model_.card.output);
        };
        const auto [low, high] = std::ranges::minmax(answer_.map.values);
        const auto [weakest, strongest] = std::ranges::minmax(answer_.activations.values);
        shown.summary = fmt::format("{}; {} with nothing covered", subject(false),
                                    confidence(answer_.clear_probability));
        shown.pictures = {
            {"The input", picture_of(input_)},
            {fmt::format("Class: {} to {}", confidence(low), confidence(high)),
             cell_map(answer_.map)},
            {"The winning class", at_input_size(winners(shown))},
            {fmt::format("{} {}: {} to {}", graph_.tensors[unit_.tensor].name, unit_.channel,
                         format_value(weakest), format_value(strongest)),
             cell_map(answer_.activations)}};
    }

    void top9(Explanation& shown) const {
        shown.summary =
            fmt::format("{}, in {} photos", subject(false),
                        format_count(answer_.photos_scanned - std::ssize(answer_.skipped)));
        for (const std::string& reason : answer_.skipped)
            shown.warnings.push_back("skipped " + reason);
        if (!answer_.cache_trouble.empty()) shown.warnings.push_back(answer_.cache_trouble);
        std::vector<Image> patches;
        std::vector<Image> deconvs;
        for (const Patch& patch : answer_.patches) {
            const Image projection = signed_in_colour(patch.deconv);
            const Field field = heart_of(patch.field);
            patches.push_back(enlarged(cropped(picture_of(patch.input), field, 128), 64));
            deconvs.push_back(enlarged(
                cropped(projection, field, model_.input().layout().channels == 3 ? 128 : 16), 64));
        }
        if (!patches.empty()) {
            const int gap = std::max(2, patches.front().width / 40);
            shown.pictures = {{"The strongest patches", tiled(patches, 3, 3, gap)},
                              {"Their deconvs", tiled(deconvs, 3, 3, gap)}};
        } else if (answer_.progress >= 1) {
            shown.pictures = {{"It fires on none of these photos", empty_picture(224, 224)}};
        }
    }

    void maximize(Explanation& shown) const {
        shown.summary = subject(false);
        shown.pictures = {{"The input that excites it", picture_of(answer_.map)}};
    }

private:
    Image picture_of(const Tensor& input) const {
        return with_channels(fed_picture(input, model_.card.preprocessing), 3);
    }

    Image signed_in_colour(Tensor map) const {
        const MapLayout input = model_.input().layout();
        map.shape = {1, std::ssize(map.values) / input.plane(), input.height, input.width};
        return signed_picture(map, model_.card.preprocessing.order);
    }

    std::string subject(bool with_position) const {
        if (answer_.class_index && !model_.gives_classes()) {
            return fmt::format("{}, value {}", graph_.tensors[model_.output()].name,
                               *answer_.class_index);
        }
        if (answer_.class_index >= std::ssize(model_.card.labels.names))
            return model_.label(*answer_.class_index);
        if (answer_.class_index)
            return fmt::format("{} (class {})", model_.label(*answer_.class_index),
                               *answer_.class_index);
        const TensorInfo& tensor = graph_.tensors[unit_.tensor];
        const MapLayout layout = tensor.layout();
        if (layout.is_vector()) return fmt::format("{}, unit {}", tensor.name, unit_.channel);
        const std::string place = fmt::format(", row {}, column {}", unit_.position / layout.width,
                                              unit_.position % layout.width);
        return fmt::format("{}, channel {}{}", tensor.name, unit_.channel,
                           with_position ? place : "");
    }

    /// The rim of a deep layer's field hardly counts, and would leave the patch small.
    Field heart_of(const Field& field) const {
        constexpr int kSmallestTrimmed = 64;
        const bool has_rim =
            field.width() >= kSmallestTrimmed && placement_on_input(graph_, unit_.tensor);
        // In the deepest networks the field is many times the input's size.
        const MapLayout input = model_.input().layout();
        const int down =
            std::max(has_rim ? field.height() / 4 : 0, (field.height() - input.height) / 2);
        const int across =
            std::max(has_rim ? field.width() / 4 : 0, (field.width() - input.width) / 2);
        return {field.top + down, field.left + across, field.bottom - down, field.right - across};
    }

    std::string unless_empty(const std::string& caption) const {
        return is_all_zero(answer_.map.values) ? "Empty: zero everywhere" : caption;
    }

    Tensor summed_over_channels() const {
        const Shape shape = model_.input().layout().as_picture();
        Tensor sum{{1, 1, shape[2], shape[3]}, Floats(shape[2] * shape[3], 0.0F)};
        for (std::size_t i = 0; i < answer_.map.values.size(); ++i)
            sum.values[i % sum.values.size()] += answer_.map.values[i];
        return sum;
    }

    Image at_input_size(const Image& cells) const {
        const MapLayout input = model_.input().layout();
        return cropped(enlarged(cells, cells.height * answer_.stride),
                       {0, 0, input.height - 1, input.width - 1}, 0);
    }

    /// From the map's least value to its largest.
    Image cell_map(const Tensor& map) const {
        const auto [low, high] = std::ranges::minmax(map.values);
        const auto width = static_cast<int>(map.shape[1]);
        if (low == 0 && high == 0)
            return at_input_size(empty_picture(width, static_cast<int>(map.shape[0])));
        const bool varies = high > low && std::isfinite(high - low);
        return at_input_size(coloured(
            map.values, width, varies ? ColourScale{ColourMap::Ember, low, high} : ColourScale{}));
    }

    Image winners(Explanation& shown) const {
        const Floats& classes = answer_.winners.values;
        std::map<int, int> wins;
        for (const float index : classes) ++wins[static_cast<int>(index)];
        std::vector<std::pair<int, int>> ranked(wins.begin(), wins.end());
        std::ranges::stable_sort(ranked, std::greater{}, &std::pair<int, int>::second);
        std::map<int, Rgb> colours;
        for (std::size_t i = 0; i < ranked.size(); ++i) {
            const bool is_named = i < kClassColours.size();
            colours[ranked[i].first] = is_named ? kClassColours[i] : kOtherClasses;
            if (i <= kClassColours.size())
                shown.legend.emplace_back(colours[ranked[i].first],
                                          is_named ? model_.label(ranked[i].first) : "others");
        }
        Image image = Image::black(static_cast<int>(answer_.winners.shape[1]),
                                   static_cast<int>(answer_.winners.shape[0]), 3);
        for (std::size_t i = 0; i < classes.size(); ++i)
            std::ranges::copy(colours[static_cast<int>(classes[i])], &image.samples[3 * i]);
        return image;
    }

    const Model& model_;
    const Graph& graph_;
    const Tensor& input_;
    const Answer& answer_;
    Unit unit_;
};

}  // namespace

Explanation present(const Model& model, const Tensor& input, const Answer& answer) {
    Explanation shown{.method = answer.method, .progress = answer.progress};
    const Presenter presenter(model, input, answer);
    switch (answer.method) {
        case Method::GradCam: presenter.grad_cam(shown); break;
        case Method::Occlusion: presenter.occlusion(shown); break;
        case Method::Top9: presenter.top9(shown); break;
        case Method::Maximize: presenter.maximize(shown); break;
        case Method::Deconv:
        case Method::Gradient:
        case Method::Guided:
        case Method::Integrated: presenter.signed_map(shown);
    }
    return shown;
}

Image as_one_picture(const Explanation& explanation) {
    constexpr int kLowest = 400;
    std::vector<Image> images;
    images.reserve(explanation.pictures.size());
    for (const Picture& picture : explanation.pictures)
        images.push_back(enlarged(picture.image, kLowest));
    return tiled(images, static_cast<int>(images.size()), 1, images.front().height / 32);
}

}  // namespace convscope::app
