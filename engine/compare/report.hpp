// --compare's report, as text and as JSON.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "engine/compare/model_diff.hpp"

namespace convscope {

struct CompareReport {
    const ModelDiff& diff;
    std::span<const Path> inputs;
    DeviceKind device = DeviceKind::Cpu;
    double min_snr = 0;
    std::optional<Departure> departure;
    double seconds = 0;
};

std::string text_report(const CompareReport& report);
nlohmann::ordered_json json_report(const CompareReport& report);

/// The report's last line.
std::string summary_of(const CompareReport& report);

}  // namespace convscope
