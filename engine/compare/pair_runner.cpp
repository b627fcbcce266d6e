#include "engine/compare/pair_runner.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "kernels/common/elementwise.hpp"

namespace convscope {
namespace {

std::optional<Prediction> top_of(const Model& model, const GradientPass& pass) {
    if (!model.gives_classes()) return std::nullopt;
    const Floats output = pass.values(model.output());
    if (output_fault(output, model)) return std::nullopt;
    return top_predictions(output, model, 1).front();
}

ErrorSums error_of_quantiser(const Site& site, Floats unrounded, const Floats& rounded) {
    if (site.clip) {
        for (float& value : unrounded)
            value = kernels::clip(value, site.clip->low, site.clip->high);
    }
    return ErrorSums::of(unrounded, rounded);
}

}  // namespace

LayerErrors& LayerErrors::operator+=(const LayerErrors& more) {
    total += more.total;
    own += more.own;
    if (more.quantiser) quantiser = quantiser.value_or(ErrorSums{}) += *more.quantiser;
    return *this;
}

PairRunner::PairRunner(Model model, Model other, PairOptions options)
    : model_(std::move(model)),
      other_(std::move(other)),
      options_(std::move(options)),
      ours_(pass_for(model_.graph)),
      theirs_(pass_for(other_.graph)) {}

std::unique_ptr<GradientPass> PairRunner::pass_for(
    const std::shared_ptr<const Graph>& graph) const {
    return std::make_unique<GradientPass>(
        make_plan(graph, options_.pass.device, {.precision = options_.pass.precision}));
}

void PairRunner::change(std::vector<Ablation> ablations, std::set<TensorId> kept_in_float) {
    if (kept_in_float != options_.kept_in_float) kept_.reset();
    options_.pass.ablations = std::move(ablations);
    options_.kept_in_float = std::move(kept_in_float);
}

void PairRunner::follow_kept_layers() {
    std::set<int> layers;
    for (const TensorId tensor : options_.kept_in_float) {
        const int layer = pair_->layer_at_or_after(tensor);
        if (layer < 0 || !can_keep_in_float(*pair_, layer)) {
            throw InputError(fmt::format(
                "{} cannot be kept in float: it must be in float in {}, and quantised in {}",
                model_.graph->tensors[tensor].label(), model_.name, other_.name));
        }
        layers.insert(layer);
    }
    kept_ = std::make_shared<Model>(keep_in_float(*pair_, layers));
    if (theirs_->plan().graph != kept_->graph) theirs_ = pass_for(kept_->graph);
    their_sites_.clear();
    for (const LayerPair& layer : pair_->layers)
        their_sites_.emplace_back(layer.theirs).grid =
            kept_->graph->tensors[layer.theirs.last()].quantisation;
}

PairedPass PairRunner::run(const Tensor& input, const Tensor& other_input) {
    if (!pair_) {
        ours_->forward(input.values);
        theirs_->forward(other_input.values);
        pair_ = std::make_shared<ModelPair>(pair_models(
            model_, other_, [this](TensorId tensor) { return values(0, tensor); },
            [this](TensorId tensor) { return values(1, tensor); }));
    }
    if (!kept_) follow_kept_layers();
    ours_->ablate(options_.pass.ablations);
    ours_->forward(input.values);
    theirs_->forward(other_input.values);

    const std::size_t count = pair_->layers.size();
    PairedPass pass{pair_,
                    kept_,
                    std::vector<Floats>(count),
                    std::vector<Floats>(count),
                    std::vector<LayerErrors>(count),
                    {top_of(model_, *ours_), top_of(*kept_, *theirs_)}};
    std::vector<Floats> unrounded(count);
    for (std::size_t i = 0; i < count; ++i) {
        pass.ours[i] = pair_->layers[i].ours.real(values(0, pair_->layers[i].ours.last()));
        pass.theirs[i] = their_sites_[i].real(values(1, their_sites_[i].last()));
        if (their_sites_[i].levels) unrounded[i] = values(1, their_sites_[i].tensors[0]);
    }
#pragma omp parallel for schedule(dynamic)
    for (std::size_t i = 0; i < count; ++i) {
        pass.errors[i].total = ErrorSums::of(pass.ours[i], pass.theirs[i]);
        if (their_sites_[i].levels)
            pass.errors[i].quantiser =
                error_of_quantiser(their_sites_[i], std::move(unrounded[i]), pass.theirs[i]);
    }
    if (pair_->is_alike) {
        measure_own_errors(pass);
    } else {
        for (LayerErrors& errors : pass.errors) errors.own = errors.total;
    }
    return pass;
}

/// Runs the other model again, and after each layer replaces its values with the first model's.
void PairRunner::measure_own_errors(PairedPass& pass) {
    // By the tensor that owns the memory, and then in running order, as a reshape shares it.
    std::map<std::pair<TensorId, TensorId>, std::size_t> layers;
    for (std::size_t i = 0; i < pair_->layers.size(); ++i) {
        const TensorId tensor = pair_->layers[i].theirs.last();
        layers[{other_.graph->before_reshapes(tensor), tensor}] = i;
    }
    rerun_edited(theirs_->plan(), theirs_->execution(), [&](TensorId written) {
        bool has_changed = false;
        for (auto entry = layers.lower_bound({written, 0});
             entry != layers.end() && entry->first.first == written; ++entry) {
            const std::size_t i = entry->second;
            const Site& site = their_sites_[i];
            const ErrorSums own = ErrorSums::of(pass.ours[i], site.real(values(1, site.last())));
            pass.errors[i].own = own;
            if (own.error == 0 && !own.is_broken) continue;
            theirs_->execution().write(theirs_->plan().offsets[site.last()],
                                       site.stored(pass.ours[i]));
            has_changed = true;
        }
        return has_changed;
    });
}

}  // namespace convscope
