// Runs --verify on small models, against references that the tests work out themselves.
#pragma once

#include <algorithm>
#include <functional>

#include "engine/io/npz.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/outcomes.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {

inline Floats mapped(Floats values, const std::function<double(double)>& function) {
    for (float& value : values) value = static_cast<float>(function(value));
    return values;
}

inline Floats with_added(Floats values, int index, float change) {
    values[index] += change;
    return values;
}

/// For `floats`.
inline std::string listed(const Floats& values) {
    std::ostringstream text;
    text.precision(9);
    for (const float value : values) text << value << ' ';
    return text.str();
}

class VerifyingModels : public OnDevice {
protected:
    using Rows = std::vector<std::pair<std::string, Floats>>;

    /// Each array is one row.
    Outcome run(const Path& model, const Rows& rows, Words flags = {}) const {
        NamedTensors tensors;
        for (const auto& [name, values] : rows)
            tensors.push_back({name, {{1, std::ssize(values)}, values}});
        write_npz(scratch / "reference.npz", tensors);
        flags.insert(flags.end(), {"--verify", "--model", model, "--reference",
                                   scratch / "reference.npz", "--device", device_key(GetParam())});
        return convscope(flags);
    }

    nlohmann::json report(const Path& model, const Rows& rows, Words flags = {}) const {
        flags.emplace_back("--json");
        const Outcome outcome = run(model, rows, flags);
        EXPECT_NE(outcome.out, "") << "status " << outcome.status << ": " << outcome.err;
        return json_lines(outcome).at(0);
    }

    /// The tensors that fail.
    Words failures(const Path& model, const Rows& rows, const Words& flags = {}) const {
        Words names;
        const nlohmann::json all = report(model, rows, flags);
        for (const nlohmann::json& tensor : all["tensors"]) {
            if (tensor["passed"] == false) names.push_back(tensor["name"]);
        }
        return names;
    }

    Scratch scratch;
};

}  // namespace convscope::test
