// Occlusion (Zeiler and Fergus, 2014). Cell (y, x) of each map is the result with a square of
// zeros, which is the preprocessing's mean colour, centred on that cell of a grid of `stride`
// pixels.
#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "engine/explain/method.hpp"
#include "engine/model/input.hpp"
#include "engine/model/predictions.hpp"
#include "kernels/common/scalar.hpp"
#include "kernels/registry.hpp"

namespace convscope::methods {
namespace {

constexpr int kSquaresInABatch = 128;
constexpr std::size_t kScoresWorthThreads = 1 << 15;

int slider_side(const Model& model) {
    return std::max(model.input().layout().width, 4);
}

constexpr MethodOption kSquare{"square", "Occlusion's square, in pixels",
                               1 << 14,  [](const Model& model) { return occlusion_side(model); },
                               "Square", [](const Model& model) { return slider_side(model) / 2; }};
constexpr MethodOption kStride{"stride", "Occlusion's stride, in pixels",
                               1 << 14,  occlusion_stride,
                               "Stride", [](const Model& model) { return slider_side(model) / 4; }};

class OcclusionJob final : public ExplainJob {
public:
    explicit OcclusionJob(const ExplainCall& call)
        : ExplainJob(call.result({}, ScoreGrid{.stride = call.option(kStride)})),
          grid_(std::get<ScoreGrid>(result_.kind)),
          context_(call.context),
          input_(call.input.values),
          target_(call.target),
          scored_(call.subject ? call.target.tensor : scores_of(context_.model())),
          layout_(context_.model().input().layout()),
          content_(content_of(call.input, context_.model())),
          side_(call.option(kSquare)),
          rows_(kernels::divide_up(layout_.height, grid_.stride)),
          columns_(kernels::divide_up(layout_.width, grid_.stride)) {
        const GradientPass& clear = context_.with_input(input_);
        if (call.is_about_output()) grid_.unchanged_score = confidence(clear.values(scored_));
        const Floats channel = clear.channel(call.unit.tensor, call.unit.channel);
        grid_.unchanged_activation = std::reduce(channel.begin(), channel.end());
        result_.map = grid_.activations = {{rows_, columns_}, Floats(rows_ * columns_, 0.0F)};
        if (call.class_index && !call.subject) grid_.winners = result_.map;

        cells_.resize(rows_ * columns_);
        std::iota(cells_.begin(), cells_.end(), 0);
        std::ranges::stable_sort(cells_, std::greater{},
                                 [this](int cell) { return block_side(cell); });
    }

    bool advance() override {
        const Unit& unit = result_.unit;
        GradientPass& pass =
            context_.for_batches(kSquaresInABatch, {.keep = std::vector{scored_, unit.tensor}});
        const int batch = pass.plan().batch;
        const auto cells =
            std::span(cells_).subspan(done_, std::min<std::size_t>(batch, cells_.size() - done_));
        enqueue_occluded(pass.execution(), cells.size());
        pass.enqueue_forward();
        refresh();  // The batch before this one, while a GPU is busy.
        pass.device().finish();
        unscored_ = {cells, batch, pass.values(scored_), pass.channel(unit.tensor, unit.channel)};
        done_ += cells.size();
        result_.progress = static_cast<double>(done_) / static_cast<double>(cells_.size());
        return done_ < cells_.size();
    }

private:
    struct Outputs {
        std::span<const int> cells;
        int batch = 1;
        Floats scores;
        Floats channels;
    };

    void refresh() override {
        const Outputs last = std::exchange(unscored_, {});
        const std::span cells = last.cells;
        const std::size_t values = last.scores.size() / last.batch;
        const std::size_t plane = last.channels.size() / last.batch;
        std::vector<std::pair<float, int>> outcomes(cells.size());
#pragma omp parallel for if (last.scores.size() > kScoresWorthThreads)
        for (std::size_t item = 0; item < cells.size(); ++item) {
            const auto scores = std::span(last.scores).subspan(item * values, values);
            if (result_.is_about_output()) outcomes[item].first = confidence(scores);
            if (!grid_.winners.values.empty())
                outcomes[item].second = top_class_in(context_.model(), scores, content_);
        }
        for (std::size_t item = 0; item < cells.size(); ++item) {
            const auto channel = std::span(last.channels).subspan(item * plane, plane);
            const float total = std::reduce(channel.begin(), channel.end());
            const auto [score, winner] = outcomes[item];
            fill_block(grid_.activations, cells[item], total);
            fill_block(result_.map, cells[item], result_.is_about_output() ? score : total);
            if (!grid_.winners.values.empty())
                fill_block(grid_.winners, cells[item], static_cast<float>(winner));
        }
    }

    /// The copies are made on the device, so only one input travels there.
    void enqueue_occluded(ExecutionContext& execution, std::size_t count) {
        const Device& device = execution.device();
        if (done_ == 0) {
            std::vector<kernels::Square> squares;
            squares.reserve(cells_.size());
            for (const int cell : cells_)
                squares.push_back({start_of(cell / columns_), start_of(cell % columns_), side_});
            image_ = device.upload(input_);
            squares_ = device.upload(squares);
        }
        kernels::occlude(device.kind(),
                         {static_cast<int>(count), layout_.channels, layout_.height, layout_.width},
                         image_.get(), squares_.get() + done_,
                         execution.data() + execution.plan().offsets[Graph::kInput],
                         device.stream());
    }

    int start_of(int index) const { return index * grid_.stride + grid_.stride / 2 - side_ / 2; }

    /// The class's probability or score. For a segmentation it is the mean of the class's map.
    float confidence(std::span<const float> scores) const {
        const Model& model = context_.model();
        if (result_.subject) return value_of(target_, scores);
        const int index = result_.class_index.value();
        if (predicts_classes(model)) return confidence_in(scores, model, index);
        const std::size_t plane = scores.size() / explainable_classes(model);
        const auto own = scores.subspan(index * plane, plane);
        return static_cast<float>(std::reduce(own.begin(), own.end(), 0.0) /
                                  static_cast<double>(plane));
    }

    /// Cells are computed coarse to fine. One whose row and column are multiples of 2^k fills a
    /// block of that side, until the finer cells within it are computed.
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

    ScoreGrid& grid_;
    ExplainContext& context_;
    Floats input_;
    Target target_;
    TensorId scored_;
    MapLayout layout_;
    Field content_;
    int side_;
    int rows_;
    int columns_;
    std::shared_ptr<float> image_;
    std::shared_ptr<kernels::Square> squares_;  ///< One for each of `cells_`.
    std::vector<int> cells_;
    Outputs unscored_;
    std::size_t done_ = 0;
};

std::unique_ptr<ExplainJob> start_occlusion(const ExplainCall& call) {
    return std::make_unique<OcclusionJob>(call);
}

}  // namespace

template <>
ExplainMethod describe<struct Occlusion>() {
    return {.name = "occlusion",
            .title = "Occlusion",
            .summary = "A blank square slides over the input; dark marks where covering it hurts.",
            .question = Question::WhatWouldChangeIt,
            .target = TargetKind::ClassAndChannel,
            .options = {kSquare, kStride},
            .start = start_occlusion,
            .obstacle = [](const Model& model) -> std::optional<std::string> {
                if (model.input().layout().depth == 1) return std::nullopt;
                return "Occlusion covers squares of a picture, and this model takes a volume";
            }};
}

}  // namespace convscope::methods
