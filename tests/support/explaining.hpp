#pragma once

#include <cmath>
#include <memory>
#include <numeric>

#include "engine/explain/context.hpp"

namespace convscope::test {

inline ExplainResult answer_to(ExplainContext& context, const ExplainRequest& question,
                               const Tensor& input) {
    const std::unique_ptr<ExplainJob> job = start_job(context, question, input);
    while (job->advance()) {
    }
    return job->result();
}

inline double dot(const Floats& a, const Floats& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

inline double cosine(const Floats& a, const Floats& b) {
    return dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
}

}  // namespace convscope::test
