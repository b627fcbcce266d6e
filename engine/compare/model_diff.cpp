#include "engine/compare/model_diff.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/data/features.hpp"
#include "engine/model/input.hpp"

namespace convscope {

std::string format_snr(double snr_db) {
    if (snr_db >= ErrorSums::kExact) return "exact";
    return snr_db <= -ErrorSums::kExact ? "no signal" : fmt::format("{:.1f} dB", snr_db);
}

void ModelDiff::add(const PairedPass& pass, int item, std::optional<int> label) {
    pair = pass.pair;
    errors.resize(pass.errors.size());
    for (std::size_t i = 0; i < errors.size(); ++i) errors[i] += pass.errors[i];
    ++inputs;
    if (!pair->have_same_classes()) return;
    const auto class_of = [&](int side) { return pass.top[side].value_or(Prediction{-1}).index; };
    if (class_of(0) != class_of(1)) changed.push_back({item, pass.top});
    if (!label) return;
    if (!correct) correct.emplace();
    for (const int side : {0, 1}) (*correct)[side] += class_of(side) == *label ? 1 : 0;
}

std::optional<Departure> ModelDiff::first_departure(double min_snr) const {
    for (std::size_t i = 0; i < errors.size(); ++i) {
        const ErrorSums& own = errors[i].own;
        if (own.snr_db() >= min_snr) continue;
        const TensorId tensor = pair->layers[i].ours.named;
        if (!pair->is_alike)
            return Departure{tensor, fmt::format("the architectures differ, and its SNR is {}",
                                                 format_snr(own.snr_db()))};
        if (own.is_broken)
            return Departure{tensor, "it holds NaN, or an infinity in one model alone"};
        if (own.xx == 0) return Departure{tensor, "it is zero in one model alone"};
        return Departure{
            tensor, fmt::format("its own SNR is {:.1f} dB, below {:g} dB", own.snr_db(), min_snr)};
    }
    if (!pair->output) {
        return Departure{
            pair->model.output(),
            fmt::format("the other model's output is {}",
                        format_shape(pair->other.graph->tensors[pair->other.output()].shape))};
    }
    const double least = std::min(min_snr, 20.0);
    const auto is_low = [=](const LayerErrors& layer) { return layer.total.snr_db() < least; };
    if (!is_low(errors[*pair->output])) return std::nullopt;
    const auto first = std::ranges::find_if(errors, is_low);
    return Departure{pair->layers[first - errors.begin()].ours.named,
                     fmt::format("no layer is at fault alone, but the error has built up to {} "
                                 "here, and {} at the output",
                                 format_snr(first->total.snr_db()),
                                 format_snr(errors[*pair->output].total.snr_db()))};
}

SetComparer::SetComparer(const Model& model, const Model& other, const Dataset& dataset,
                         PairOptions options, LeftOut left_out)
    : SetComparer(
          model, other, dataset,
          [&dataset](int item, const Model& fed) { return load_input(dataset.files[item], fed); },
          std::move(options), std::move(left_out)) {}

SetComparer::SetComparer(const Model& model, const Model& other, const Dataset& dataset, Load load,
                         PairOptions options, LeftOut left_out)
    : models_{model, other},
      dataset_(dataset),
      load_(std::move(load)),
      runner_(model, other, std::move(options)),
      left_out_(std::move(left_out)) {
    if (are_alike(*model.graph, *other.graph)) return;
    for (const int side : {0, 1}) {
        cka_layers_[side] = layers_for_cka(*models_[side].graph, models_[side].output());
        features_[side].resize(cka_layers_[side].size());
    }
}

bool SetComparer::advance() {
    if (next_ == dataset_.size()) return false;
    const int item = next_++;
    try {
        const Tensor input = load_(item, models_[0]);
        const PairedPass pass = runner_.run(
            input, are_fed_alike(models_[0], models_[1]) ? input : load_(item, models_[1]));
        diff_.add(pass, item,
                  dataset_.labels.empty() ? std::nullopt : std::optional(dataset_.labels[item]));
        const int every = (dataset_.size() + CkaTable::kMostInputs - 1) / CkaTable::kMostInputs;
        if (item % every == 0) add_features();
    } catch (const FileError& error) {
        if (++diff_.left_out == dataset_.size()) throw;
        left_out_(error.what());
    }
    if (next_ < dataset_.size()) return true;
    const auto count = features_[0].empty() ? 0 : static_cast<int>(features_[0][0].size());
    if (count >= CkaTable::kFewestInputs) {
        diff_.cka = std::make_shared<CkaTable>(cka_layers_[0], cka_layers_[1],
                                               cka_between(features_[0], features_[1]), count);
    }
    return false;
}

void SetComparer::add_features() {
    for (const int side : {0, 1}) {
        for (std::size_t i = 0; i < cka_layers_[side].size(); ++i) {
            const TensorId tensor = cka_layers_[side][i];
            const int channels = models_[side].graph->tensors[tensor].layout().channels;
            pool_channels(runner_.values(side, tensor), Pooling::Mean,
                          features_[side][i].emplace_back(channels));
        }
    }
}

}  // namespace convscope
