#include "engine/verify/partners.hpp"

#include <algorithm>
#include <cmath>

#include "engine/pairing/pairing.hpp"

namespace convscope {
namespace {

using Array = std::pair<const std::string, StoredTensor>;

/// Whether the quantised model itself made the reference, which then has arrays of levels.
bool holds_levels(std::span<const Array* const> arrays) {
    return std::ranges::any_of(arrays, [](const Array* array) {
        const Floats& values = array->second.tensor.values;
        return values.size() > 8 && largest_finite_magnitude(values) > 1 &&
               std::ranges::all_of(values, [](float value) { return value == std::round(value); });
    });
}

/// The sites of a quantised model, for a float model's arrays; otherwise each tensor on its own.
std::vector<Site> sites_to_offer(const Graph& graph, std::span<const Array* const> arrays) {
    std::vector<Site> sites = sites_of(graph);
    const bool is_quantised =
        std::ranges::any_of(sites, [](const Site& site) { return site.levels.has_value(); });
    if (!is_quantised || holds_levels(arrays)) {
        sites.clear();
        for (const TensorId tensor : named_tensors(graph)) sites.push_back({{tensor}, tensor});
    }
    return sites;
}

Candidate offer_of(const Snapshot& run, const Site& site, int items) {
    const Graph& graph = run.graph();
    const TensorDesc& info = graph.tensors[site.last()];
    Candidate candidate = candidate_for(graph, site);
    candidate.place.reset();
    candidate.form = stacked_shape(info.shape, items);
    candidate.sketch = sketch_of(site.real(info.in_model_order(run.read(site.last())).values));
    // A key such as "layer4" stands for that module's output.
    for (const TensorId tensor : site.tensors) {
        const std::vector<std::string>& modules = graph.tensors[tensor].modules;
        candidate.module_paths.insert(candidate.module_paths.end(), modules.begin(), modules.end());
    }
    return candidate;
}

/// A module's name means its output, though the array's values may be those of a tensor before it.
Site site_meant_by(const Graph& graph, const std::string& name, const Site& found,
                   std::span<const Site> sites) {
    const auto lies_in_module = [&](TensorId tensor) {
        return std::ranges::count(graph.tensors[tensor].modules, name) > 0;
    };
    if (std::ranges::none_of(found.tensors, lies_in_module)) return found;
    const TensorId output = graph.find_layer(name).value();
    const auto meant = std::ranges::find_if(
        sites, [&](const Site& site) { return std::ranges::count(site.tensors, output) > 0; });
    // A module that returns several tensors need not make the first of them last.
    const bool fits = meant != sites.end() &&
                      graph.tensors[meant->last()].shape == graph.tensors[found.last()].shape;
    return fits ? *meant : found;
}

Match match_at(const Graph& graph, const Array& array, const Site& site) {
    Match match{array.first, &array.second, site.last(), site.grid};
    const bool is_unclipped =
        site.clip && std::ranges::any_of(array.second.tensor.values, [&](float value) {
            return value < site.clip->low || value > site.clip->high;
        });
    if (is_unclipped) {
        match.tensor = site.levels.value();
        match.quantisation = graph.tensors[match.tensor].quantisation;
        match.clip = site.clip;
    }
    return match;
}

}  // namespace

std::vector<Match> find_partners(const Snapshot& first_run, const Reference& reference, int items) {
    const Graph& graph = first_run.graph();
    std::vector<const Array*> arrays;
    for (const Array& array : reference.arrays) {
        if (array.first != graph.tensors[Graph::kInput].name) arrays.push_back(&array);
    }
    std::ranges::sort(arrays, {}, [](const Array* array) { return array->second.place; });
    std::vector<Candidate> ours;
    for (const Array* array : arrays) {
        const Tensor& tensor = array->second.tensor;
        ours.push_back(
            {.names = {array->first},
             .module_paths = {array->first},
             .form = tensor.shape,
             .sketch = sketch_of(std::span(tensor.values).first(tensor.values.size() / items))});
    }
    const std::vector<Site> sites = sites_to_offer(graph, arrays);
    std::vector<Candidate> theirs;
    theirs.reserve(sites.size());
    for (const Site& site : sites) theirs.push_back(offer_of(first_run, site, items));
    // The input is fed from the reference, so an array that equals it would check nothing.
    theirs[0].form = {-1};

    std::vector<Match> matches;
    const auto add_match = [&](std::size_t array, int site, PairedBy by) {
        const Site meant = site_meant_by(graph, arrays[array]->first, sites[site], sites);
        matches.emplace_back(match_at(graph, *arrays[array], meant)).paired_by = by;
    };
    std::vector<bool> is_paired(arrays.size());
    const std::vector<CandidatePair> pairs = pair_candidates(ours, theirs);
    for (const auto& [a, b, by] : pairs) {
        is_paired[a] = true;
        if (by != PairedBy::Name) add_match(a, b, by);
    }
    // One exporter keeps an Identity or a Dropout that another drops, and a module's output is also
    // its last layer's. Beside an array that has its own tensor, a copy is a stray.
    for (std::size_t left = 0; left < arrays.size(); ++left) {
        if (is_paired[left] || graph.find(arrays[left]->first)) continue;
        const auto twin = std::ranges::find_if(pairs, [&](const CandidatePair& pair) {
            const bool is_its_module =
                std::ranges::count(theirs[pair.theirs].module_paths, arrays[left]->first) > 0;
            return (pair.by != PairedBy::Name || is_its_module) &&
                   ours[pair.ours].form == ours[left].form &&
                   arrays[pair.ours]->second.tensor.values == arrays[left]->second.tensor.values;
        });
        if (twin != pairs.end()) add_match(left, twin->theirs, PairedBy::Values);
    }
    return matches;
}

std::vector<TensorId> outputs_passed_over(const Graph& graph, const Matching& matching) {
    const std::vector<Site> sites = sites_of(graph);
    std::vector<TensorId> missed;
    for (const TensorId output : graph.outputs) {
        const auto site = std::ranges::find(sites, output, &Site::last);
        const auto checks_it = [&](const Match& match) {
            return graph.before_reshapes(match.tensor) == graph.before_reshapes(output) ||
                   (site != sites.end() && std::ranges::count(site->tensors, match.tensor) > 0);
        };
        const auto may_mean_it = [&](const Match& match) {
            return match.paired_by > PairedBy::ModulePath &&
                   graph.tensors[match.tensor].shape == graph.tensors[output].shape;
        };
        if (std::ranges::none_of(matching.matches, checks_it) &&
            std::ranges::any_of(matching.matches, may_mean_it))
            missed.push_back(output);
    }
    return missed;
}

}  // namespace convscope
