#pragma once

#include <cmath>
#include <memory>
#include <numeric>

#include "engine/explain/methods/registry.hpp"

namespace convscope::test {

inline ExplainResult explain(ExplainContext& context, const ExplainRequest& request,
                             const Tensor& input) {
    return run_to_end(start_job(context, request, input));
}

inline Gallery gallery_of(const ExplainResult& result) {
    return std::get<Gallery>(result.kind);
}

inline double dot(const Floats& a, const Floats& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

inline double cosine(const Floats& a, const Floats& b) {
    return dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
}

}  // namespace convscope::test
