// The reports of --verify and --compare in JUnit's XML.
#pragma once

#include <span>
#include <string>

#include "engine/compare/report.hpp"
#include "engine/verify/report.hpp"

namespace convscope::app {

void write_junit(const Path& file, std::span<const Verification> verifications);
void write_junit(const Path& file, const CompareReport& comparison);

/// For a check that came to no verdict, so that an earlier report is not taken for this one's.
void write_junit_error(const Path& file, const std::string& model, const std::string& message);

}  // namespace convscope::app
