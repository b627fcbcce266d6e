#include "app/cli/console.hpp"

#include <algorithm>
#include <cstdio>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "app/state/kernel_rows.hpp"
#include "engine/base/text.hpp"
#include "engine/model/input.hpp"

namespace convscope::app {

void tell(std::string_view message) {
    static_cast<void>(std::fflush(stdout));  // Keeps the order where both go to one log.
    fmt::print(stderr, "convscope: {}\n", printable(message));
}

Device choose_device_aloud(const Launch& launch) {
    const Device device = choose_device(launch.device);
    if (launch.device == DeviceChoice::Auto && device == Device::Cpu) {
        tell("using the CPU, as " + cuda_status().obstacle);
    }
    if (launch.precision == Precision::Half && device == Device::Cpu)
        tell("the CPU computes in fp32; fp16 needs CUDA");
    return device;
}

Model load_model_aloud(const Launch& launch) {
    ImportOptions options{.is_partial = launch.is_partial};
    if (!launch.inputs.empty()) options.input_shape = tensor_shape_in(launch.inputs.front());
    Model model = load_model(launch.model, launch.settings, options);
    Model told = model;
    // A tensor is fed as it is, whatever the guess for pictures would be.
    if (options.input_shape && launch.inputs.size() == 1)
        told.guessed = {.labels = model.guessed.labels};
    for (const std::string& warning : told.warnings()) tell(warning);
    return model;
}

void show_progress(double share) {
    constexpr int kWidth = 24;
    if (isatty(STDERR_FILENO) == 0) return;
    const std::string bar(static_cast<std::size_t>(kWidth * share), '#');
    const std::string line = fmt::format("[{:<{}}] {:3.0f}%", bar, kWidth, 100 * share);
    // The cursor stays at the start, so the next line overwrites the bar.
    fmt::print(stderr, "{}\r", share < 1 ? line : std::string(line.size(), ' '));
}

void print_json(const Json& value) {
    fmt::print("{}\n", value.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void print_predictions(const Path& input, const Model& model, std::span<const Prediction> top) {
    fmt::print("{}\n", printable(input.native()));
    for (const Prediction& prediction : top) {
        fmt::print("  {:>7}  {} ({})\n", format_confidence(prediction, model.card.output),
                   printable(model.label(prediction.index)), prediction.index);
    }
}

void print_timings(const Plan& plan, const Samples& samples) {
    const std::vector<KernelRow> rows = kernel_rows(plan, samples);
    std::size_t width = 6;
    for (const KernelRow& row : rows) width = std::max(width, printable(row.step->name).size());
    fmt::print("{:<{}}  {:<15} {:>9} {:>6} {:>9} {:>8}\n", "kernel", width, "variant", "time",
               "share", "GFLOP/s", "GB/s");
    for (const KernelRow& row : rows) {
        fmt::print("{:<{}}  {:<15} {:>9} {:>5.1f}% {:>9.1f} {:>8.1f}\n", printable(row.step->name),
                   width, row.step->variant.name, format_duration(row.microseconds),
                   100 * row.share, row.gigaflops, row.gigabytes);
    }
    fmt::print("forward pass: {} for a batch of {}{} ({})\n",
               format_duration(quantile(samples.totals, 0.5)), plan.batch,
               plan.precision == Precision::Half ? " in fp16" : "", device_title(plan.device));
    if (plan.device == Device::Cuda && !rows.empty()) {
        fmt::print("with a timer after each kernel: {}\n",
                   format_duration(rows.back().start + rows.back().microseconds));
    }
}

}  // namespace convscope::app
