#include "engine/verify/guided_run.hpp"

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
        const bool has_changed = visit(written) || is_ablated;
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
