// --verify's report, as text and as JSON.
#pragma once

#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "engine/verify/verify.hpp"

namespace convscope {

struct Verification {
    VerifyRequest request;
    Verdict verdict;
    double seconds = 0;
};

std::string text_report(const Verification& verification);
nlohmann::ordered_json json_report(const Verification& verification);

/// The report's last line, after the model's name.
std::string summary_of(const Verdict& verdict);
/// Why the reference's other tensors were not checked.
std::string why_unchecked(const Verdict& verdict);
/// How the tensor's limit differs from a float32's. Mostly empty.
std::string note_on(const TensorCheck& check);

/// Sentences that qualify the verdict.
std::vector<std::string> remarks_on(const Verdict& verdict);

}  // namespace convscope
