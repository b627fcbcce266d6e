#pragma once

#include <string>
#include <vector>

#include "engine/base/files.hpp"
#include "engine/model/card/settings.hpp"
#include "engine/model/named_ablation.hpp"
#include "engine/runtime/device/devices.hpp"

namespace convscope {

/// What to run, in any mode.
struct RunOptions {
    std::string model = "zfnet";
    DeviceChoice device = DeviceChoice::Auto;
    std::vector<Path> inputs;
    int top = 5;
    ModelSettings settings;
    bool is_partial = false;
    Precision precision = Precision::Full;
    bool is_for_timing = false;  ///< Any preprocessing will do.
    std::optional<Path> card_file;
    ModelSettings card;  ///< What that file says. `settings` includes it.
    std::vector<NamedAblation> ablations;
};

}  // namespace convscope
