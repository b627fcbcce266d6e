// Guided backpropagation (Springenberg et al., 2015): each ReLU also stops negative gradients.
#include "engine/explain/backprop.hpp"

namespace convscope::methods {
namespace {

std::unique_ptr<ExplainJob> start_guided(const ExplainCall& call) {
    return finished(call.result(input_gradient(call, Rule::Guided), SignedMap{"Guided"}));
}

}  // namespace

template <>
ExplainMethod describe<struct Guided>() {
    return {.name = "guided",
            .title = "Guided",
            .summary =
                "Guided backpropagation: the gradient, keeping only what raises the result at "
                "every ReLU.",
            .start = start_guided};
}

}  // namespace convscope::methods
