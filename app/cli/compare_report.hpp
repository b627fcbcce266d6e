// --compare's report, as text and as JSON.
#pragma once

#include "app/cli/console.hpp"
#include "engine/compare/model_diff.hpp"

namespace convscope::app {

struct CompareReport {
    const ModelDiff& diff;
    const Dataset& dataset;
    DeviceKind device = DeviceKind::Cpu;
    double min_snr = 0;
    std::optional<Departure> departure;
    double seconds = 0;
};

std::string text_report(const CompareReport& report);
Json json_report(const CompareReport& report);

/// The report's last line.
std::string summary_of(const CompareReport& report);

}  // namespace convscope::app
