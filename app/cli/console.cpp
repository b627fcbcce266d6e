#include "app/cli/console.hpp"

#include <algorithm>
#include <cstdio>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "engine/base/text.hpp"
#include "engine/base/time_left.hpp"
#include "engine/model/held_inputs.hpp"
#include "engine/model/preprocessing_choices.hpp"
#include "engine/model/task_choice.hpp"
#include "engine/profile/kernel_rows.hpp"

namespace convscope::app {

void put(std::FILE* stream, std::string_view text) {
    static_cast<void>(std::fwrite(text.data(), 1, text.size(), stream));
}

void tell(std::string_view message) {
    static_cast<void>(std::fflush(stdout));  // Keeps the order where both go to one log.
    put(stderr, fmt::format("convscope: {}\n", printable(message)));
}

DeviceKind choose_device_aloud(const RunOptions& launch) {
    const DeviceKind device = choose_device(launch.device);
    if (launch.device == DeviceChoice::Auto && device == DeviceKind::Cpu) {
        tell("using the CPU, as " + cuda_status().obstacle);
    }
    if (launch.precision == Precision::Half && device == DeviceKind::Cpu)
        tell("the CPU computes in fp32; fp16 needs CUDA");
    return device;
}

Model load_model_aloud(const RunOptions& launch) {
    Model model = load_model(
        launch.model, launch.settings,
        options_for_example(launch.inputs.empty() ? "" : launch.inputs.front(), launch.is_partial));
    if (!launch.is_for_timing) require_inputs(model);
    for (const std::string& warning : model.warnings()) tell(warning);
    return launch.is_for_timing ? with_stand_ins(std::move(model)) : model;
}

PassOptions pass_options_for(const RunOptions& launch, const Model& model) {
    return {choose_device(launch.device), launch.precision, ablations_in(model, launch.ablations)};
}

void tell_choices(const UnstatedPreprocessing& refusal) {
    const auto& [model, file, picture] = refusal.details();
    tell(refusal.what());
    Runner runner(make_plan(model.graph, DeviceKind::Cpu, {.keep = std::vector{model.output()}}));
    const std::vector<PreprocessingChoice> choices = choices_for(model, picture, runner);
    const auto flags_of = [](const PreprocessingChoice& choice) {
        const ModelSettings& settings = choice.settings;
        std::string flags = settings.preset ? "--preset " + *settings.preset : "";
        if (settings.fit)
            flags += fmt::format("{}--fit {}", flags.empty() ? "" : " ",
                                 kFitNames[static_cast<int>(*settings.fit)]);
        return flags;
    };
    std::size_t flags_width = 0;
    std::size_t use_width = 0;
    for (const PreprocessingChoice& choice : choices) {
        flags_width = std::max(flags_width, flags_of(choice).size());
        use_width = std::max(use_width, choice.use.size());
    }
    const auto print_row = [&](std::string_view flags, std::string_view use,
                               std::string_view result) {
        const std::string row = fmt::format("{:<{}}  {:<{}}  {}", flags, flags_width, use,
                                            use_width, printable(result));
        put(stderr, "  " + row.substr(0, row.find_last_not_of(' ') + 1) + "\n");
    };
    for (const ModelSettings& choice :
         model.task == Task::Unknown ? task_choices(model) : std::vector<ModelSettings>{}) {
        if (choice.head)
            put(stderr, fmt::format("  {}, if it is such a detector\n", flags_of_task(choice)));
    }
    print_row("", model.unstated.values ? "used by" : "for",
              model.gives_classes() ? "top class of " + file.filename().string() : "");
    for (const PreprocessingChoice& choice : choices) {
        print_row(
            flags_of(choice), choice.use,
            choice.top.empty()
                ? ""
                : fmt::format("{:>6}  {}", format_confidence(choice.top[0], model.card.output),
                              model.label(choice.top[0].index)));
    }
}

void tell_left_out(std::size_t count) {
    if (count > 0) tell(fmt::format("{} input{} left out", count, count == 1 ? " was" : "s were"));
}

void show_progress(double share) {
    constexpr int kWidth = 24;
    if (isatty(STDERR_FILENO) == 0) return;
    const std::string bar(static_cast<std::size_t>(kWidth * share), '#');
    static TimeLeft time_left;
    const std::string line =
        fmt::format("[{:<{}}] {:3.0f}%  {:<14}", bar, kWidth, 100 * share, time_left.at(share));
    // The cursor stays at the start, so the next line overwrites the bar.
    put(stderr, (share < 1 ? line : std::string(line.size(), ' ')) + "\r");
}

void print_written(const Path& file, bool as_json) {
    as_json ? print_json({{"file", file.string()}}) : print("wrote {}\n", printable(file.native()));
}

void print_json(const Json& value) {
    print("{}\n", value.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void print_predictions(const Path& input, const Model& model, std::span<const Prediction> top) {
    print("{}\n", printable(input.native()));
    for (const Prediction& prediction : top) {
        print("  {:>7}  {} ({})\n", format_confidence(prediction, model.card.output),
              printable(model.label(prediction.index)), prediction.index);
    }
}

void print_timings(const Plan& plan, const Samples& samples) {
    const std::vector<KernelRow> rows = kernel_rows(plan, samples);
    // A kernel's layers share a line while they fit in this many characters.
    constexpr std::size_t kWidest = 48;
    std::vector<std::vector<std::string>> names;
    std::size_t width = 6;
    for (const KernelRow& row : rows) {
        std::vector<std::string>& lines = names.emplace_back();
        for (const TensorId layer : row.step->layers()) {
            const std::string name = fmt::format("{}{}", lines.empty() ? "" : "+",
                                                 printable(plan.graph->tensors[layer].name));
            if (lines.empty() || lines.back().size() + name.size() > kWidest) lines.emplace_back();
            width = std::max(width, (lines.back() += name).size());
        }
    }
    print("{:<{}}  {:<17} {:>9} {:>6} {:>9} {:>8}\n", "kernel", width, "variant", "time", "share",
          "GFLOP/s", "GB/s");
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const KernelRow& row = rows[i];
        print("{:<{}}  {:<17} {:>9} {:>5.1f}% {:>9.1f} {:>8.1f}\n", names[i][0], width,
              row.step->variant.name, format_duration(row.microseconds), 100 * row.share,
              row.gigaflops, row.gigabytes);
        for (const std::string& line : std::span(names[i]).subspan(1)) print("{}\n", line);
    }
    print("forward pass: {} for a batch of {}{} ({})\n",
          format_duration(quantile(samples.totals, 0.5)), plan.batch,
          plan.precision == Precision::Half ? " in fp16" : "", device_title(plan.device));
    if (plan.device == DeviceKind::Cuda && !rows.empty()) {
        print("with a timer after each kernel: {}\n",
              format_duration(rows.back().start + rows.back().microseconds));
    }
    if (samples.inner_steps > 0) {
        print("the steps within attention, computed after the pass for viewing: {}\n",
              format_duration(samples.inner_steps));
    }
}

}  // namespace convscope::app
