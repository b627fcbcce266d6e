#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/base/files.hpp"
#include "engine/model/settings.hpp"
#include "engine/run/plan.hpp"
#include "engine/verify/compare.hpp"

namespace convscope {

struct VerifyRequest {
    std::string model;
    Path reference;             ///< An .npz file or an ONNX test-data folder.
    std::optional<Path> input;  ///< Fed in place of the reference's own input.
    Device device = Device::Cpu;
    Tolerance tolerance;
    ModelSettings settings;
    bool is_partial = false;
    Precision precision = Precision::Full;
};

struct Verdict {
    /// In running order; keys that name no tensor come last. Never empty: comparing nothing is
    /// itself a failed check.
    std::vector<TensorCheck> checks;

    /// Null if all passed.
    const TensorCheck* first_failure() const;
};

/// Files that cannot be read and models that cannot be run are InputErrors, not failed checks.
Verdict verify(const VerifyRequest& request);

}  // namespace convscope
