// The saliency map (Simonyan et al., 2014): d target / d input.
#include "engine/explain/backprop.hpp"

namespace convscope::methods {
namespace {

std::unique_ptr<ExplainJob> start_gradient(const ExplainCall& call) {
    return finished(call.result(input_gradient(call, Rule::Gradient), SignedMap{"Gradient"}));
}

}  // namespace

template <>
ExplainMethod describe<struct Gradient>() {
    return {.name = "gradient",
            .title = "Gradient",
            .summary =
                "The saliency map: how much a small change to each pixel would change the result.",
            .start = start_gradient};
}

}  // namespace convscope::methods
