// Occlusion (Zeiler and Fergus, 2014). Cell (y, x) of each map is the result with a square of
// zeros, which is the preprocessing's mean colour, centred on that cell of a grid of `stride`
// pixels.
#include <algorithm>
#include <bit>
#include <numeric>

#include "engine/explain/methods.hpp"
#include "engine/graph/last_maps.hpp"
#include "engine/model/predictions.hpp"
#include "kernels/common/scalar.hpp"

namespace convscope {
namespace {

constexpr int kLargestBatch = 128;

/// The channel is shown beside the class, so a model with no default layer is not refused.
Question with_layer(const Model& model, Question question) {
    if (question.layer) return question;
    const LastMaps last = last_maps_before(*model.graph, scores_of(model));
    question.layer = last.tokens || last.layers.empty() ? logits_of(model) : last.layers.back();
    return question;
}

class Occlusion final : public Job {
public:
    Occlusion(Lab& lab, const Question& question, const Tensor& input)
        : lab_(lab), input_(input.values), layout_(lab.model().input().layout()) {
        const OcclusionSizes usual = default_occlusion(lab.model());
        side_ = question.square.value_or(usual.square);
        const int stride = question.stride.value_or(usual.stride);
        rows_ = kernels::divide_up(layout_.height, stride);
        columns_ = kernels::divide_up(layout_.width, stride);

        const Workbench& clear = lab.with_input(input_);
        const Unit unit = lab.strongest_unit(with_layer(lab.model(), question));
        answer_ = {.method = Method::Occlusion,
                   .unit = unit,
                   .class_index = question.class_index,
                   .stride = stride};
        if (!question.class_index && has_top_class(lab.model()))
            answer_.class_index = lab.top_class();
        if (answer_.class_index)
            answer_.clear_probability = confidence(clear.values(scores_of(lab.model())));
        const Floats channel = clear.channel(unit.tensor, unit.channel);
        answer_.clear_activation = std::reduce(channel.begin(), channel.end());
        answer_.map = answer_.winners =
            answer_.activations = {{rows_, columns_}, Floats(rows_ * columns_, 0.0F)};

        cells_.resize(rows_ * columns_);
        std::iota(cells_.begin(), cells_.end(), 0);
        std::ranges::stable_sort(cells_, std::greater{},
                                 [this](int cell) { return block_side(cell); });
    }

    bool advance() override {
        const Unit& unit = answer_.unit.value();
        const TensorId output = scores_of(lab_.model());
        Workbench& bench =
            lab_.for_batches(kLargestBatch, {.keep = std::vector{output, unit.tensor}});
        const auto cells = std::span(cells_).subspan(
            done_, std::min<std::size_t>(bench.plan().batch, cells_.size() - done_));
        std::vector<kernels::Square> squares;
        for (const int cell : cells)
            squares.push_back({start_of(cell / columns_), start_of(cell % columns_), side_});
        bench.arena().write_occluded(bench.plan().offsets[Graph::kInput], input_, layout_, squares);
        bench.forward();

        const Floats outputs = bench.values(output);
        const Floats channels = bench.channel(unit.tensor, unit.channel);
        const std::size_t values = outputs.size() / bench.plan().batch;
        const std::size_t plane = channels.size() / bench.plan().batch;
        for (std::size_t item = 0; item < cells.size(); ++item) {
            const auto scores = std::span(outputs).subspan(item * values, values);
            const auto channel = std::span(channels).subspan(item * plane, plane);
            const float total = std::reduce(channel.begin(), channel.end());
            fill_block(answer_.activations, cells[item], total);
            fill_block(answer_.map, cells[item], answer_.class_index ? confidence(scores) : total);
            if (!answer_.class_index) continue;
            fill_block(answer_.winners, cells[item],
                       static_cast<float>(top_class_in(lab_.model(), scores)));
        }
        done_ += cells.size();
        answer_.progress = static_cast<double>(done_) / static_cast<double>(cells_.size());
        return done_ < cells_.size();
    }

    const Answer& answer() const override { return answer_; }

private:
    int start_of(int index) const {
        return index * answer_.stride + answer_.stride / 2 - side_ / 2;
    }

    /// Of a map, the mean.
    float confidence(std::span<const float> scores) const {
        const Model& model = lab_.model();
        const int index = answer_.class_index.value();
        if (predicts_classes(model)) return confidence_in(scores, model, index);
        const std::size_t plane = scores.size() / explainable_classes(model);
        const auto own = scores.subspan(index * plane, plane);
        return static_cast<float>(std::reduce(own.begin(), own.end(), 0.0) /
                                  static_cast<double>(plane));
    }

    /// Coarse to fine: a cell whose row and column are multiples of 2^k stands in for a block of
    /// that side, until the finer cells within it have had their turn.
    int block_side(int cell) const {
        const auto whole_map = std::bit_ceil<unsigned>(std::max(rows_, columns_));
        return 1 << std::countr_zero(cell / columns_ | cell % columns_ | whole_map);
    }

    void fill_block(Tensor& map, int cell, float value) const {
        const int side = block_side(cell);
        const int left = cell % columns_;
        for (int y = cell / columns_; y < std::min(cell / columns_ + side, rows_); ++y) {
            std::fill_n(&map.values[y * columns_ + left], std::min(side, columns_ - left), value);
        }
    }

    Lab& lab_;
    Floats input_;
    MapLayout layout_;
    int side_ = 0;
    int rows_ = 0;
    int columns_ = 0;
    std::vector<int> cells_;
    std::size_t done_ = 0;
    Answer answer_;
};

}  // namespace

std::unique_ptr<Job> start_occlusion(Lab& lab, const Question& question, const Tensor& input) {
    return std::make_unique<Occlusion>(lab, question, input);
}

}  // namespace convscope
