#include "engine/augmentation/sweep.hpp"

#include <algorithm>
#include <cmath>

#include "engine/graph/structure.hpp"
#include "engine/model/target.hpp"

namespace convscope {
namespace {

constexpr int kIntervals = 40;
constexpr std::size_t kMostLayers = 7;

std::vector<TensorId> layers_to_follow(const Model& model) {
    std::vector<TensorId> all;
    for (const std::vector<TensorId>& block : blocks_of(*model.graph)) {
        const TensorId last = model.graph->before_reshapes(block.back());
        const bool is_prediction = model.gives_classes() && last >= logits_of(model);
        if (block.front() != Graph::kInput && !is_prediction) all.push_back(last);
    }
    if (all.empty()) return {model.output()};
    std::vector<TensorId> chosen;
    chosen.reserve(kMostLayers);
    for (std::size_t i = 0; i < kMostLayers; ++i)
        chosen.push_back(all[i * (all.size() - 1) / (kMostLayers - 1)]);
    chosen.erase(std::ranges::unique(chosen).begin(), chosen.end());
    return chosen;
}

double relative_change(const Floats& now, const Floats& before) {
    double moved = 0;
    double length = 0;
    for (std::size_t i = 0; i < now.size(); ++i) {
        moved += double{now[i] - before[i]} * (now[i] - before[i]);
        length += double{before[i]} * before[i];
    }
    return length == 0 ? 0 : std::sqrt(moved / length);
}

}  // namespace

Sweep::Sweep(Distorter& distorter, Tensor input, const Distortion& distortion, DistortionKind kind,
             std::optional<kernels::Square> cover, std::vector<Ablation> ablations)
    : distorter_(distorter),
      input_(std::move(input)),
      distortion_(distortion),
      kind_(kind),
      cover_(cover),
      ablations_(std::move(ablations)),
      amounts_{0},
      layers_(layers_to_follow(distorter.model())) {
    const auto [low, high] = range_of(kind, distorter.model());
    for (int i = 0; i <= kIntervals; ++i) amounts_.push_back(low + (high - low) * i / kIntervals);
    std::ranges::sort(amounts_);
    amounts_.erase(std::ranges::unique(amounts_).begin(), amounts_.end());
    const GradientPass& pass = run_at(0);
    for (const TensorId layer : layers_) at_zero_.push_back(pass.values(layer));
}

GradientPass& Sweep::run_at(int amount) {
    distortion_[kind_] = amount;
    Tensor input = distorter_.apply(input_, distortion_);
    if (cover_) input = covered(input, distorter_.model(), *cover_);
    return distorter_.run(input, ablations_);
}

bool Sweep::advance() {
    const int amount = amounts_[points_.size()];
    const GradientPass& pass = run_at(amount);
    SweepPoint point{.amount = amount, .output = pass.values(distorter_.model().output())};
    for (std::size_t i = 0; i < layers_.size(); ++i)
        point.changes.push_back(relative_change(pass.values(layers_[i]), at_zero_[i]));
    points_.push_back(std::move(point));
    return points_.size() < amounts_.size();
}

}  // namespace convscope
