// What the modes print in common.
#pragma once

#include <cstdio>
#include <span>
#include <string_view>

#include <fmt/core.h>
#include <nlohmann/json_fwd.hpp>

#include "engine/data/batch_runner.hpp"
#include "engine/model/input.hpp"
#include "engine/model/predictions.hpp"
#include "engine/model/run_options.hpp"
#include "engine/runtime/device/devices.hpp"
#include "engine/runtime/runner.hpp"

namespace convscope::app {

using Json = nlohmann::ordered_json;

/// Unlike fmt::print it does not throw, so the work goes on when nobody is reading.
void put(std::FILE* stream, std::string_view text);

template <class... Args>
void print(fmt::format_string<Args...> format, Args&&... args) {
    put(stdout, fmt::format(format, std::forward<Args>(args)...));
}

/// One line on stderr, after the program's name.
void tell(std::string_view message);

/// Says why, if `auto` has to use the CPU, and that the CPU has no fp16, if that was asked for.
DeviceKind choose_device_aloud(const RunOptions& launch);

/// Tells the model's warnings. A tensor among the inputs gives it any sizes that it leaves open.
Model load_model_aloud(const RunOptions& launch);

PassOptions pass_options_for(const RunOptions& launch, const Model& model);

/// The refusal, and under it each choice of flags with the class that it gives.
void tell_choices(const UnstatedPreprocessing& refusal);

/// Nothing if there were none.
void tell_left_out(std::size_t count);

/// From 0 to 1, with the time left, on stderr, and only on a terminal. At 1 the bar is wiped.
void show_progress(double share);

/// On one line. Bytes that are not UTF-8 are replaced.
void print_json(const Json& value);
void print_written(const Path& file, bool as_json);

void print_predictions(const Path& input, const Model& model, std::span<const Prediction> top);
void print_timings(const Plan& plan, const Samples& samples);

}  // namespace convscope::app
