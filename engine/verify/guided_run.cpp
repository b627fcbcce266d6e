#include "engine/verify/guided_run.hpp"

#include <algorithm>
#include <cmath>

namespace convscope {

GuidedRun::GuidedRun(Plan plan, const Matching& matching, std::vector<Ablation> ablations)
    : bound_(std::move(plan)),
      matching_(matching),
      ablations_(std::move(ablations)),
      matches_within_(bound_.plan().graph->tensors.size()) {
    for (std::size_t i = 0; i < matching.matches.size(); ++i)
        matches_within_[bound_.plan().graph->before_reshapes(matching.matches[i].tensor)].push_back(
            i);
}

std::vector<Floats> GuidedRun::run(std::span<const float> input, int item, const Visit& visit,
                                   bool revisits) {
    std::vector<Floats> results(matching_.matches.size());
    const auto edit = [&](TensorId written) {
        const bool is_ablated = !ablate(plan(), execution_, written, ablations_).empty();
        bool has_changed = visit(written) || is_ablated;
        for (const std::size_t index : matches_within_[written])
            has_changed |= follow_ties(written, matching_.matches[index], item);
        const Match* fed = nullptr;
        for (const std::size_t index : matches_within_[written]) {
            const Match& match = matching_.matches[index];
            results[index] = read(match);
            if (match.is_fed) fed = &match;
        }
        if (!fed) return has_changed;
        feed(*fed, item);
        if (revisits) visit(written);
        return true;
    };
    write(Graph::kInput, input);
    // Run the pass as every other mode does, and then rerun only what follows a change.
    execution_.run(1);
    rerun_edited(plan(), execution_, edit);
    return results;
}

std::vector<double> GuidedRun::seconds_by_tensor() {
    std::vector<double> seconds(plan().graph->tensors.size());
    const std::vector<double> microseconds = execution_.run_timing_steps();
    for (std::size_t i = 0; i < microseconds.size(); ++i)
        seconds[plan().steps[i].output] = microseconds[i] * 1e-6;
    return seconds;
}

Floats GuidedRun::read(TensorId tensor) const {
    Floats values(plan().count(tensor));
    execution_.read(plan().offsets[tensor], values);
    return values;
}

void GuidedRun::write(TensorId tensor, std::span<const float> values) {
    execution_.write(plan().offsets[tensor], values);
}

Floats GuidedRun::read(const Match& match) const {
    const TensorDesc& info = plan().graph->tensors[match.tensor];
    Floats values = info.in_model_order({info.stored_shape(), read(match.tensor)}).values;
    if (const auto& grid = match.quantisation) {
        for (float& value : values) value = (value - grid->zero_point) * grid->scale;
    }
    return values;
}

bool GuidedRun::follow_ties(TensorId ranks, const Match& match, int item) {
    const Graph& graph = *plan().graph;
    const auto* top = graph.made_by<op::TopK>(ranks);
    const auto* best = graph.made_by<op::Reduce>(ranks);
    const TensorDesc& info = graph.tensors[match.tensor];
    if ((!top && !(best && gives_index(best->reduction))) ||
        std::ssize(match.stored->tensor.values) < (item + 1) * info.count())
        return false;
    const kernels::Rows rows = top ? top->rows : best->rows;
    const Floats values = read(graph.producer(ranks)->inputs[0]);
    const Floats theirs =
        info.in_stored_order({info.shape, match.expected(item, info.count())}).values;
    Floats ours = read(ranks);
    Floats magnitudes = values;
    for (float& value : magnitudes) value = std::isnan(value) ? 0 : std::abs(value);
    const auto median = magnitudes.begin() + std::ssize(magnitudes) / 2;
    std::ranges::nth_element(magnitudes, median);
    bool has_changed = false;
    for (int i = 0; i < std::ssize(ours); ++i) {
        const bool is_index = theirs[i] >= 0 && theirs[i] < rows.length;
        if (ours[i] == theirs[i] || !is_index) continue;
        const int start =
            rows.start(i / rows.inner / (top ? top->k : 1) * rows.inner + i % rows.inner);
        const float own = values[start + static_cast<int>(ours[i]) * rows.inner];
        const float other = values[start + static_cast<int>(theirs[i]) * rows.inner];
        if (!(std::abs(own - other) <=
              match.allowance.relative() * std::max(std::abs(own), *median)))
            continue;
        ours[i] = theirs[i];
        has_changed = true;
    }
    if (has_changed) write(ranks, ours);
    return has_changed;
}

void GuidedRun::feed(const Match& match, int item) {
    const TensorDesc& info = plan().graph->tensors[match.tensor];
    Floats values = info.in_stored_order({info.shape, match.expected(item, info.count())}).values;
    // The values are not rounded or clipped, so the next layer gets the float model's input.
    if (const auto& grid = match.quantisation) {
        for (float& value : values) value = value / grid->scale + grid->zero_point;
    }
    write(match.tensor, values);
}

}  // namespace convscope
