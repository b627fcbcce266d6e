#pragma once

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "python/bindings/bindings.hpp"

namespace convscope::python {

struct Pass {
    std::shared_ptr<Session> session;
    std::shared_ptr<const Snapshot> snapshot;
    std::vector<std::optional<PictureSize>> pictures;  ///< Of each item, if the task needs them.
    double call_microseconds = 0;  ///< In the engine, with the copy of the input.

    const Model& model() const { return session->model(); }
    const Plan& plan() const { return snapshot->plan(); }

    const TensorDesc& kept(TensorId tensor) const {
        const TensorDesc& info = model().graph->tensors.at(tensor);
        if (!plan().kept[tensor])
            throw InputError(info.label() + " is not among the layers of this run");
        return info;
    }
    Floats values_of(TensorId tensor, int item) const {
        if (item < 0 || item >= plan().batch)
            throw InputError(
                fmt::format("the run has items 0 to {}, and no {}", plan().batch - 1, item));
        Floats values(kept(tensor).count());
        snapshot->execution().read(plan().offsets[tensor] + item * std::ssize(values), values);
        return values;
    }
};

/// Adds what decodes a pass in the terms of its task.
void bind_results(nb::class_<Pass>& pass);

}  // namespace convscope::python
