// The three forms of --verify's report.
#pragma once

#include <span>
#include <string>

#include "app/cli/console.hpp"
#include "engine/verify/verify.hpp"

namespace convscope::app {

struct Verification {
    VerifyRequest request;
    Verdict verdict;
};

std::string text_report(const Verification& verification);
Json json_report(const Verification& verification);
std::string junit_report(std::span<const Verification> verifications);

}  // namespace convscope::app
