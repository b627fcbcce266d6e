#include "engine/model/tasks/segmentation.hpp"

#include <algorithm>
#include <cmath>

#include "engine/base/errors.hpp"

namespace convscope {
namespace {

/// Linear interpolation along one axis, with half-pixel centres.
struct Between {
    int low;
    int high;
    float share;

    static Between of(int place, int size, int coarse) {
        const float at = std::clamp((place + 0.5F) * coarse / size - 0.5F, 0.0F, coarse - 1.0F);
        const auto low = static_cast<int>(at);
        return {low, std::min(low + 1, coarse - 1), at - low};
    }
    float mix(float a, float b) const { return share == 0 ? a : a + share * (b - a); }
};

std::vector<ClassShare> segments_of(const Segmentation& mask, int classes, const Field& content) {
    std::vector<ClassShare> all(classes);
    double pixels = 0;
    for (int row = 0; row < mask.layout.depth * mask.layout.height; ++row) {
        if (row % mask.layout.height < content.top || row % mask.layout.height > content.bottom)
            continue;
        for (int i = row * mask.layout.width + content.left;
             i <= row * mask.layout.width + content.right; ++i, ++pixels) {
            ++all[mask.classes[i]].share;
            all[mask.classes[i]].confidence += mask.confidence[i];
        }
    }
    for (int index = 0; index < classes; ++index)
        all[index] = {index, all[index].share / pixels, all[index].confidence / all[index].share};
    std::erase_if(all, [](const ClassShare& each) { return each.share == 0; });
    std::ranges::stable_sort(all, std::greater{}, &ClassShare::share);
    return all;
}

/// The winner among one pixel's scores, and its probability.
std::pair<int, float> winner_of(std::span<const float> scores, bool are_probabilities) {
    if (scores.size() == 1) {
        const float probability = are_probabilities ? scores[0] : 1 / (1 + std::exp(-scores[0]));
        return probability > 0.5F ? std::pair(1, probability) : std::pair(0, 1 - probability);
    }
    const auto best = std::ranges::max_element(scores);
    float total = 0;
    for (const float score : scores) total += are_probabilities ? 0 : std::exp(score - *best);
    return {static_cast<int>(best - scores.begin()), are_probabilities ? *best : 1 / total};
}

}  // namespace

Segmentation segment(const Model& model, Floats scores, const Field& content) {
    const Graph& graph = *model.graph;
    const TensorDesc& info = graph.tensors[scores_of(model)];
    const MapLayout coarse = info.layout();
    if (coarse.channels > 1 << 16) throw InputError("a mask can have 65,536 classes at most");
    if (!all_finite(scores))
        throw InputError("the output '" + info.name +
                         "' holds NaN or infinity, so there is no mask");
    if (const auto& grid = info.quantisation) {
        for (float& value : scores) value = (value - grid->zero_point) * grid->scale;
    }
    const auto [low, high] = std::ranges::minmax(scores);
    const bool are_probabilities =
        low >= 0 && high <= 1 &&
        (!info.is_signed || model.card.output == OutputKind::Probabilities);
    MapLayout size = model.input().layout();
    size.channels = 1;
    Segmentation mask{size, std::vector<std::uint16_t>(size.plane()), Floats(size.plane())};
#pragma omp parallel for
    for (int row = 0; row < size.depth * size.height; ++row) {
        const int slice = row / size.height * coarse.depth / size.depth;
        const Between y = Between::of(row % size.height, size.height, coarse.height);
        std::vector<float> own(coarse.channels);
        for (int column = 0; column < size.width; ++column) {
            const Between x = Between::of(column, size.width, coarse.width);
            for (int channel = 0; channel < coarse.channels; ++channel) {
                const float* map = &scores[channel * coarse.plane() + slice * coarse.slice()];
                const auto along = [&](int at) {
                    return x.mix(map[at * coarse.width + x.low], map[at * coarse.width + x.high]);
                };
                own[channel] = y.mix(along(y.low), along(y.high));
            }
            const int i = row * size.width + column;
            std::tie(mask.classes[i], mask.confidence[i]) = winner_of(own, are_probabilities);
        }
    }
    mask.segments = segments_of(mask, std::max(coarse.channels, 2), content);
    return mask;
}

Floats region_on_scores(const Model& model, std::span<const Box> region) {
    const MapLayout coarse = model.graph->tensors[scores_of(model)].layout();
    const MapLayout input = model.input().layout();
    const auto cells = [](float from, float to, int size, int all) {
        const auto cell = [=](float at) {
            return static_cast<int>(std::clamp(at * size / all, 0.0F, size - 1.0F));
        };
        return std::pair(cell(from), cell(to - 0.01F));
    };
    Floats weights(coarse.plane(), 0.0F);
    for (const Box& box : region) {
        const auto [top, bottom] = cells(box.top, box.bottom, coarse.height, input.height);
        const auto [left, right] = cells(box.left, box.right, coarse.width, input.width);
        for (int y = top; y <= bottom; ++y) {
            for (int x = left; x <= right; ++x) weights[y * coarse.width + x] = 1;
        }
    }
    return weights;
}

}  // namespace convscope
