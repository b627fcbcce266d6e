#include "app/cli/options/options.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "app/cli/options/option_table.hpp"
#include "app/cli/options/usage.hpp"
#include "engine/explain/method.hpp"
#include "engine/model/card/card.hpp"
#include "engine/model/held_inputs.hpp"

namespace convscope::app {
namespace {

constexpr const char* kFooter =
    "With no mode, the window opens.\n"
    "Exit status: 0 fine; 1 a tensor differs; 2 bad usage or input; 3 no GPU or display.";

std::string name_of_mode(const OptionTable& table, Mode mode) {
    if (mode == Mode::BenchExplain) return "--bench --explain";
    if (mode == Mode::BenchWindow) return "--bench --window";
    return mode == Mode::Window ? "the window" : table.modes.at(mode)->get_name();
}

Mode chosen_mode(const OptionTable& table) {
    Mode chosen = Mode::Window;
    for (const auto& [mode, flag] : table.modes) {
        if (flag->count() == 0) continue;
        const bool is_for_window = table.app.count("--view") + table.app.count("--screenshot") +
                                       table.app.count("--figure") >
                                   0;
        if (mode == Mode::Compare && is_for_window && chosen <= Mode::Figure) continue;
        const bool times_explanation = chosen == Mode::Bench && mode == Mode::Explain;
        if (chosen != Mode::Window && !times_explanation) {
            throw InputError(fmt::format("{} and {} cannot be used together",
                                         name_of_mode(table, chosen), flag->get_name()));
        }
        chosen = times_explanation ? Mode::BenchExplain : mode;
    }
    return chosen == Mode::Bench && table.app.count("--window") > 0 ? Mode::BenchWindow : chosen;
}

void check_modes_of_options(const OptionTable& table) {
    for (const auto& [option, modes] : table.restricted) {
        if (option->count() > 0 && std::ranges::count(modes, table.options.mode) == 0) {
            throw InputError(fmt::format("{} does not apply to {} (see --help)", option->get_name(),
                                         name_of_mode(table, table.options.mode)));
        }
    }
}

/// If every input is named, the one that is fed is the INPUT.
void take_fed_input(RunOptions& launch) {
    if (launch.settings.inputs.empty() ||
        std::ranges::count(launch.inputs, ".onnx", extension_of) > 0)
        return;
    const auto fed = launch.settings.inputs.find(
        input_to_feed(OnnxFile(locate_model(launch.model)), launch.settings.inputs));
    if (fed == launch.settings.inputs.end()) return;
    if (!launch.inputs.empty())
        throw InputError(fmt::format("'{}' has a file by --input, and so no input is left for {}",
                                     fed->first, launch.inputs[0].native()));
    launch.inputs = {fed->second};
}

/// The defaults that depend on the mode, and the flags that two modes share.
void settle(Options& options, const CLI::App& app) {
    options.model_was_given = app.count("--model") > 0;
    if (options.layers.size() > 1 && options.mode != Mode::Export)
        throw InputError("only --export takes --layer more than once");
    if (!options.layers.empty()) options.layer = options.layers.front();
    options.window.allow_interop = app.count("--no-interop") == 0;
    if (options.mode == Mode::Train && !options.model_was_given) options.launch.model = "lenet5";
    if (app.count("--batch") > 0) options.training.batch = options.batch;
    options.training.epochs = options.training.epochs.value_or(10);
    RunOptions& launch = options.launch;
    take_fed_input(launch);
    if (launch.card_file) {
        launch.card = read_card(*launch.card_file);
        launch.settings = launch.settings.over(launch.card);
    }
    const Mode mode = options.mode;
    options.launch.is_for_timing =
        mode == Mode::Bench || mode == Mode::BenchExplain || mode == Mode::BenchWindow;
    // These show no classes, and finding out what they are may take a run of the model.
    if (mode == Mode::Bench || mode == Mode::Export || mode == Mode::Verify ||
        (mode == Mode::Features && options.layer)) {
        options.launch.settings =
            options.launch.settings.over({.output = OutputKind::Scores, .labels = Labels{}});
    }
    options.figure.size = options.window.size;
    options.figure.scale = options.window.scale;
    options.evolution.seed = options.training.seed;
}

}  // namespace

Thresholds Options::thresholds_for(const Model& model) const {
    const Thresholds usual = default_thresholds(model);
    return {confidence.value_or(usual.confidence), overlap.value_or(usual.overlap)};
}

bool Options::explains_into_folder() const {
    const std::string kind = extension_of(out);
    return mode == Mode::Explain && request.method->input == ExplainInput::Given && !out.empty() &&
           ((kind != ".png" && kind != ".npz") || is_folder(out));
}

std::optional<Options> parse_options(int argc, const char* const* argv,
                                     const WindowChoices& window) {
    OptionTable table{.window = window};
    CLI::App& app = table.app;
    std::vector<std::string> inputs;
    app.set_version_flag("--version", "convscope " CONVSCOPE_VERSION);
    app.footer(kFooter);
    app.get_formatter()->column_width(34);
    app.add_option("INPUT", inputs,
                   "Images, folders or lists of them, IDX files, .npy tensors, or text files of "
                   "samples; for the "
                   "window also a video or a saved view; for --export also a reference")
        ->type_name("");
    for (const auto add : {add_common, add_modes, add_model_options, add_task_options,
                           add_verify_options, add_data_options, add_explain_options,
                           add_window_options, add_training_options, add_evolution_options})
        add(table);
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        throw InputError(fmt::format("{} (see --help)", error.what()));
    }
    Options& options = table.options;
    for (const std::string& input : inputs) {
        // One --ablate may be followed by several channels, and then by the inputs.
        const auto ablation = app.count("--ablate") > 0 ? parse_ablation(input) : std::nullopt;
        if (std::error_code ignored; ablation && !std::filesystem::exists(input, ignored)) {
            options.launch.ablations.push_back(*ablation);
        } else if (app.count("--input") > 0 && input.find('=') != std::string::npos &&
                   !std::filesystem::exists(input, ignored)) {
            add_named_input(options.launch.settings, input);
        } else {
            options.launch.inputs.emplace_back(input);
        }
    }
    options.mode = chosen_mode(table);
    for (const auto& [name, value] : table.method_options) {
        if (value) options.request.options[name] = *value;
    }
    check_modes_of_options(table);
    settle(options, app);
    check_usage(options, [&app](const std::string& flag) { return app.count(flag) > 0; });
    return options;
}

std::optional<Path> junit_file_among(int argc, const char* const* argv) try {
    CLI::App app;
    std::string file;
    app.allow_extras()->set_help_flag();
    app.add_option("--junit", file);
    const CLI::Option* check = app.add_flag("--verify,--compare");
    app.parse(argc, argv);
    return file.empty() || check->count() == 0 ? std::nullopt : std::optional<Path>(file);
} catch (const CLI::Error&) {
    return std::nullopt;
}

}  // namespace convscope::app
