#include "engine/explain/workbench.hpp"

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/run/backward.hpp"

namespace convscope {

Workbench::Workbench(Plan plan)
    : plan_(std::move(plan)), backend_(make_backend(plan_)), arena_(backend_->make_arena()) {}

void Workbench::forward(std::span<const float> inputs) {
    arena_->write(plan_.offsets[Graph::kInput], inputs);
    arena_->run(1);
}

Floats Workbench::values(TensorId tensor) const {
    Floats all(plan_.count(tensor));
    arena_->read(plan_.offsets[tensor], all);
    return all;
}

Floats Workbench::channel(TensorId tensor, int channel) const {
    const TensorInfo& info = plan_.graph->tensors[tensor];
    const std::int64_t plane = info.layout().plane();
    Floats planes(plane * plan_.batch);
    arena_->read_runs(plan_.offsets[tensor] + channel * plane, info.count(), plan_.batch, planes);
    return planes;
}

Floats Workbench::backward(Rule rule, TensorId from, int first, std::span<const float> seed,
                           TensorId to) {
    const Graph& graph = *plan_.graph;
    const Route route = route_back(plan_, rule, from, to);
    if (!route.arrives) {
        if (to == Graph::kInput)
            return Floats(plan_.count(to), 0.0F);  // NOLINT(modernize-return-braced-init-list)
        throw InputError(fmt::format("{} does not depend on {}", graph.tensors[from].name,
                                     graph.tensors[to].name));
    }

    const std::int64_t start = plan_.gradient_shift + plan_.offsets[from];
    arena_->clear(start, plan_.count(from));
    for (int item = 0; item < plan_.batch; ++item) {
        arena_->write(start + item * graph.tensors[from].count() + first, seed);
    }
    arena_->run_steps(route.steps);
    Floats gradient(plan_.count(to));
    arena_->read(plan_.gradient_shift + plan_.offsets[to], gradient);
    return gradient;
}

}  // namespace convscope
