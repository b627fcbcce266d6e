#pragma once

#include <string>
#include <vector>

#include "engine/base/files.hpp"
#include "engine/model/card/settings.hpp"
#include "engine/model/named_ablation.hpp"
#include "engine/runtime/compare.hpp"
#include "engine/runtime/plan/plan.hpp"
#include "engine/verify/coverage.hpp"

namespace convscope {

struct VerifyRequest {
    std::string model;
    Path reference;            ///< An .npz file or an ONNX test-data folder.
    std::vector<Path> inputs;  ///< Fed in place of the reference's own.
    DeviceKind device = DeviceKind::Cpu;
    Tolerance tolerance;
    ModelSettings settings;
    bool is_partial = false;
    Precision precision = Precision::Full;
    std::vector<NamedAblation> ablations;
    std::function<void()> after_each_input;  ///< May be null, and may throw.
};

struct Verdict {
    /// The checks in execution order; keys that name no tensor come last. Never empty: comparing
    /// nothing is itself a failed check.
    std::vector<TensorCheck> checks;
    /// The reference's tensors that a partial import did not reach, or a quantiser took out.
    std::vector<std::string> unchecked;
    std::vector<std::string> left_out;  ///< The operators that a partial import stopped at.
    std::vector<Unexercised> unexercised;
    bool is_against_float = false;  ///< See Matching.

    /// Null if all passed.
    const TensorCheck* first_failure() const;
    bool is_partial() const { return !unchecked.empty() || !left_out.empty(); }
};

/// Checks a model against a reference. Unreadable files and models that cannot be run are
/// InputErrors, not failed checks.
Verdict verify(const VerifyRequest& request);

}  // namespace convscope
