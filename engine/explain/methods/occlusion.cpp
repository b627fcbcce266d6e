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

constexpr int kSquaresInABatch = 128;

/// The channel is shown beside the class, so a model with no default layer is not refused.
ExplainRequest with_layer(const Model& model, ExplainRequest request) {
    if (request.layer) return request;
    const LastMaps last = last_maps_before(*model.graph, scores_of(model));
    request.layer = last.tokens || last.layers.empty() ? logits_of(model) : last.layers.back();
    return request;
}

class Occlusion final : public ExplainJob {
public:
    Occlusion(ExplainContext& context, const ExplainRequest& request, const Tensor& input)
        : context_(context), input_(input.values), layout_(context.model().input().layout()) {
        const OcclusionSizes usual = default_occlusion(context.model());
        side_ = request.square.value_or(usual.square);
        const int stride = request.stride.value_or(usual.stride);
        rows_ = kernels::divide_up(layout_.height, stride);
        columns_ = kernels::divide_up(layout_.width, stride);

        const GradientPass& clear = context.with_input(input_);
        const Unit unit = context.strongest_unit(with_layer(context.model(), request));
        result_ = {.method = Method::Occlusion,
                   .unit = unit,
                   .class_index = request.class_index,
                   .stride = stride};
        if (!request.class_index && has_top_class(context.model()))
            result_.class_index = context.top_class();
        if (result_.class_index)
            result_.clear_probability = confidence(clear.values(scores_of(context.model())));
        const Floats channel = clear.channel(unit.tensor, unit.channel);
        result_.clear_activation = std::reduce(channel.begin(), channel.end());
        result_.map = result_.winners =
            result_.activations = {{rows_, columns_}, Floats(rows_ * columns_, 0.0F)};

        cells_.resize(rows_ * columns_);
        std::iota(cells_.begin(), cells_.end(), 0);
        std::ranges::stable_sort(cells_, std::greater{},
                                 [this](int cell) { return block_side(cell); });
    }

    bool advance() override {
        const Unit& unit = result_.unit.value();
        const TensorId output = scores_of(context_.model());
        GradientPass& pass =
            context_.for_batches(kSquaresInABatch, {.keep = std::vector{output, unit.tensor}});
        const auto cells = std::span(cells_).subspan(
            done_, std::min<std::size_t>(pass.plan().batch, cells_.size() - done_));
        std::vector<kernels::Square> squares;
        for (const int cell : cells)
            squares.push_back({start_of(cell / columns_), start_of(cell % columns_), side_});
        pass.arena().write_occluded(pass.plan().offsets[Graph::kInput], input_, layout_, squares);
        pass.forward();

        const Floats outputs = pass.values(output);
        const Floats channels = pass.channel(unit.tensor, unit.channel);
        const std::size_t values = outputs.size() / pass.plan().batch;
        const std::size_t plane = channels.size() / pass.plan().batch;
        for (std::size_t item = 0; item < cells.size(); ++item) {
            const auto scores = std::span(outputs).subspan(item * values, values);
            const auto channel = std::span(channels).subspan(item * plane, plane);
            const float total = std::reduce(channel.begin(), channel.end());
            fill_block(result_.activations, cells[item], total);
            fill_block(result_.map, cells[item], result_.class_index ? confidence(scores) : total);
            if (!result_.class_index) continue;
            fill_block(result_.winners, cells[item],
                       static_cast<float>(top_class_in(context_.model(), scores)));
        }
        done_ += cells.size();
        result_.progress = static_cast<double>(done_) / static_cast<double>(cells_.size());
        return done_ < cells_.size();
    }

    const ExplainResult& result() const override { return result_; }

private:
    int start_of(int index) const {
        return index * result_.stride + result_.stride / 2 - side_ / 2;
    }

    /// Of a map, the mean.
    float confidence(std::span<const float> scores) const {
        const Model& model = context_.model();
        const int index = result_.class_index.value();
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

    ExplainContext& context_;
    Floats input_;
    MapLayout layout_;
    int side_ = 0;
    int rows_ = 0;
    int columns_ = 0;
    std::vector<int> cells_;
    std::size_t done_ = 0;
    ExplainResult result_;
};

}  // namespace

std::unique_ptr<ExplainJob> start_occlusion(ExplainContext& context, const ExplainRequest& request,
                                            const Tensor& input) {
    return std::make_unique<Occlusion>(context, request, input);
}

}  // namespace convscope
