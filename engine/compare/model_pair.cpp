#include "engine/compare/model_pair.hpp"

#include <algorithm>

#include "engine/model/checkpoints.hpp"
#include "engine/model/target.hpp"

namespace convscope {
namespace {

std::vector<Candidate> candidates_among(const Graph& graph, std::span<const Site> sites,
                                        const std::function<Floats(TensorId)>& read) {
    std::vector<Candidate> candidates;
    for (const Site& site : sites) {
        Candidate& candidate = candidates.emplace_back(candidate_for(graph, site));
        candidate.form = graph.tensors[site.last()].layout().as_picture();
        candidate.sketch = sketch_of(site.real(read(site.last())));
    }
    return candidates;
}

bool holds(const Site& site, TensorId tensor) {
    return std::ranges::count(site.tensors, tensor) > 0;
}

int site_holding(std::span<const Site> sites, TensorId tensor) {
    const auto found =
        std::ranges::find_if(sites, [=](const Site& site) { return holds(site, tensor); });
    return found == sites.end() ? -1 : static_cast<int>(found - sites.begin());
}

/// Of two different classifiers, one may end in a softmax that the other leaves out.
std::pair<TensorId, TensorId> ends_of(const Model& model, const Model& other, bool is_alike) {
    if (!is_alike && model.gives_classes() && other.gives_classes() &&
        model.card.output != other.card.output)
        return {logits_of(model), logits_of(other)};
    return {model.output(), other.output()};
}

/// Each output of `model` with the other's of the same name.
std::vector<std::pair<TensorId, TensorId>> namesakes_of(const Model& model, const Model& other) {
    std::vector<std::pair<TensorId, TensorId>> outputs;
    const std::vector<TensorId>& ours = model.graph->outputs;
    const std::vector<TensorId>& theirs = other.graph->outputs;
    const auto add_namesake = [&](TensorId output) {
        const auto same = other.graph->find(model.graph->tensors[output].name);
        if (same && std::ranges::count(theirs, *same) > 0) outputs.emplace_back(output, *same);
    };
    std::ranges::for_each(ours, add_namesake);
    return outputs;
}

}  // namespace

Model load_other_model(const std::string& name, const Model& model, const ModelSettings& given,
                       bool is_partial) {
    return load_other_model(OnnxFile(locate_model(name)), name, model, given,
                            {.is_partial = is_partial});
}

Model load_other_model(const OnnxFile& source, const std::string& name, const Model& model,
                       const ModelSettings& given, ImportOptions options) {
    ModelSettings settings;
    for (const HeldInput& input : model.held) {
        if (!input.is_missing) options.held[input.name] = *input.values;
    }
    if (std::ranges::count(source.inputs(), model.input().name, &DeclaredInput::name) > 0)
        options.fed_input = model.input().name;
    Model other = load_model(source, name, settings, options);
    if (other.has_open_size && !other.is_size_stated && model.takes_images()) {
        settings.size = model.input_size();
        other = load_model(source, name, settings, options);
    }
    if (!are_alike(*model.graph, *other.graph)) {
        if (!other.unstated.values && !other.unstated.fit) return other;
        settings.preset = given.preset;
        settings.mean = given.mean;
        settings.deviation = given.deviation;
        settings.order = given.order;
        settings.fit = given.fit;
        return with_settings(std::move(other), settings);
    }
    settings = settings.over(inherited_settings(model, given, other));
    if (settings.output_name && !other.graph->find(*settings.output_name))
        settings.output_name.reset();
    other = with_settings(std::move(other), settings);
    settings = settings.over(inherited_labels(model, given, other));
    return with_settings(std::move(other), settings);
}

bool are_fed_alike(const Model& model, const Model& other) {
    return model.input().layout() == other.input().layout() &&
           model.card.preprocessing == other.card.preprocessing &&
           model.unstated.values.has_value() == other.unstated.values.has_value();
}

std::optional<int> ModelPair::layer_of(TensorId tensor) const {
    const auto found = std::ranges::find_if(
        layers, [=](const LayerPair& pair) { return holds(pair.ours, tensor); });
    return found == layers.end() ? std::nullopt
                                 : std::optional(static_cast<int>(found - layers.begin()));
}

int ModelPair::layer_at_or_after(TensorId tensor) const {
    const auto next = std::ranges::find_if(
        layers, [=](const LayerPair& pair) { return pair.ours.tensors[0] >= tensor; });
    return layer_of(tensor).value_or(
        static_cast<int>(std::min(next - layers.begin(), std::ssize(layers) - 1)));
}

bool ModelPair::have_same_classes() const {
    return model.gives_classes() && other.gives_classes() &&
           model.class_count() == other.class_count();
}

double ModelPair::usual_min_snr() const {
    constexpr double kQuantised = 20;
    constexpr double kHalf = 35;
    constexpr double kFloat = 50;
    const auto either_has = [this](auto property) {
        return std::ranges::any_of(model.graph->tensors, property) ||
               std::ranges::any_of(other.graph->tensors, property);
    };
    if (either_has([](const TensorDesc& tensor) { return tensor.quantisation.has_value(); }) ||
        model.graph->has_quantised_weights != other.graph->has_quantised_weights)
        return kQuantised;
    return either_has(&TensorDesc::is_half) ? kHalf : kFloat;
}

ModelPair pair_models(Model model, Model other, const std::function<Floats(TensorId)>& read_ours,
                      const std::function<Floats(TensorId)>& read_theirs) {
    const std::vector<Site> our_sites = sites_of(*model.graph);
    const std::vector<Site> their_sites = sites_of(*other.graph);
    std::vector<Candidate> ours = candidates_among(*model.graph, our_sites, read_ours);
    const std::vector<Candidate> theirs = candidates_among(*other.graph, their_sites, read_theirs);

    PairingOptions options{.are_alike = are_alike(*model.graph, *other.graph)};
    if (are_fed_alike(model, other)) {
        options.given.push_back({0, 0});
    } else {
        ours[0].names.clear();
    }
    const std::pair ends = ends_of(model, other, options.are_alike);
    auto outputs = options.are_alike ? namesakes_of(model, other) : std::vector{ends};
    outputs.push_back(ends);
    for (const auto& [output, twin] : outputs) {
        const CandidatePair both{site_holding(our_sites, output), site_holding(their_sites, twin)};
        if (both.ours >= 0 && both.theirs >= 0 && ours[both.ours].form == theirs[both.theirs].form)
            options.given.push_back(both);
    }

    ModelPair pair{std::move(model), std::move(other), options.are_alike};
    for (const auto& [a, b, by] : pair_candidates(ours, theirs, options))
        pair.layers.push_back({our_sites[a], their_sites[b], by});
    for (const Site& site : our_sites) {
        if (!pair.layer_of(site.named)) pair.unpaired.push_back(site.named);
    }
    pair.output = pair.layer_of(ends.first);
    return pair;
}

}  // namespace convscope
