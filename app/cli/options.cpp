#include "app/cli/options.hpp"

#include <algorithm>
#include <map>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "app/cli/option_types.hpp"
#include "app/cli/usage.hpp"
#include "app/gfx/window.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace convscope::app {
namespace {

constexpr const char* kFooter =
    "With no mode, the window opens.\n"
    "Exit status: 0 fine; 1 verification failed; 2 bad usage or input; 3 no GPU or display.";

/// -1 for a part that is no number of a usable size.
std::pair<int, int> parse_pair(const std::string& text, char separator) {
    const auto number = [](const std::string& part) {
        const std::int64_t value = parse_integer(part).value_or(-1);
        return value >= 0 && value <= kLargestTensor ? static_cast<int>(value) : -1;
    };
    const std::size_t middle = std::min(text.find(separator), text.size());
    return {number(text.substr(0, middle)), number(text.substr(std::min(middle + 1, text.size())))};
}

WindowSize parse_size(const std::string& text) {
    const auto [width, height] = parse_pair(text, 'x');
    if (width < Window::kSmallest.width || height < Window::kSmallest.height || width > 4096 ||
        height > 4096) {
        throw InputError(fmt::format("--size: '{}' is not a size from {}x{} to 4096x4096", text,
                                     Window::kSmallest.width, Window::kSmallest.height));
    }
    return {width, height};
}

std::pair<int, int> parse_place(const std::string& text) {
    const auto [row, column] = parse_pair(text, ',');
    if (row < 0 || column < 0)
        throw InputError(fmt::format("--at: '{}' is not a row and a column, such as 3,12", text));
    return {row, column};
}

class Parser {
public:
    Parser() {
        app_.set_version_flag("--version", "convscope " CONVSCOPE_VERSION);
        app_.footer(kFooter);
        app_.get_formatter()->column_width(34);
        app_.add_option("INPUT", inputs_,
                        "Images, folders of them, .npy tensors, or text files of samples")
            ->type_name("");
        add_common();
        add_modes();
        add_model_options();
        add_verify_options();
        add_explain_options();
        add_window_options();
    }

    std::optional<Options> parse(int argc, const char* const* argv) {
        try {
            app_.parse(argc, argv);
        } catch (const CLI::Success& request) {
            app_.exit(request);
            return std::nullopt;
        } catch (const CLI::ParseError& error) {
            throw InputError(fmt::format("{} (see --help)", error.what()));
        }
        options_.launch.inputs.assign(inputs_.begin(), inputs_.end());
        options_.model_was_given = app_.count("--model") > 0;
        options_.window.allow_interop = app_.count("--no-interop") == 0;
        choose_mode();
        check_modes_of_options();

        check_usage(options_, [this](const std::string& flag) { return app_.count(flag) > 0; });
        return options_;
    }

private:
    void add_common() {
        add_text(app_, "--model", "NAME|FILE.onnx", options_.launch.model,
                 "zfnet (the default), lenet5, a downloaded model, or an ONNX file");
        add_choice(app_, "--device", options_.launch.device,
                   {{"auto", DeviceChoice::Auto},
                    {"cuda", DeviceChoice::Cuda},
                    {"cpu", DeviceChoice::Cpu}},
                   "Where to run; cuda never falls back");
        add_choice(app_, "--precision", options_.launch.precision,
                   {{"fp32", Precision::Full}, {"fp16", Precision::Half}},
                   "fp16 rounds the operands of products; CUDA only");
        only_for({Mode::Predict, Mode::Window, Mode::Screenshot},
                 add_number(app_, "--top", options_.launch.top, 1, 1'000'000,
                            "How many classes to show (5)"));
        app_.add_flag("--json", options_.json, "Print results as JSON");
    }

    void add_modes() {
        Path& target = options_.target;
        modes_ = {
            {Mode::Predict,
             app_.add_flag("--predict")->description("Print the top classes for each INPUT")},
            {Mode::Export,
             add_text(app_, "--export", "FILE.npz", target, "Write every tensor for one INPUT")},
            {Mode::Verify,
             app_.add_flag("--verify")->description("Check each layer against a reference")},
            {Mode::Evaluate, add_text(app_, "--evaluate", "DATA", target,
                                      "Score MNIST files, class folders or a list")},
            {Mode::Bench, app_.add_flag("--bench")->description("Time the pass and each kernel")},
            {Mode::Explain, add_choice(app_, "--explain", options_.question.method,
                                       choices_named<Method>(kMethodNames),
                                       fmt::format("{}", fmt::join(kMethodNames, ", ")))
                                ->type_name("METHOD")},
            {Mode::Download, add_text(app_, "--download", "NAME", target,
                                      "Fetch a model into the cache: zfnet512")},
            {Mode::Screenshot,
             add_text(app_, "--screenshot", "FILE.png", target, "Save a picture of the window")},
        };
        for (const auto& [mode, flag] : modes_) flag->group("Modes");
        const auto with_bench = [this](std::vector<Mode> modes, CLI::Option* option) {
            only_for(std::move(modes), option->group("With --bench"));
        };
        with_bench({Mode::Bench}, add_number(app_, "--batch", options_.batch, 1, 65536,
                                             "Inputs in each pass (1)"));
        with_bench(
            {Mode::Bench, Mode::BenchExplain, Mode::BenchWindow},
            add_number(app_, "--seconds", options_.seconds, 0.0, 600.0, "How long to measure (1)"));
        with_bench({Mode::Bench}, add_text(app_, "--trace", "FILE.json", options_.trace,
                                           "Also write a trace that Perfetto opens"));
        with_bench({Mode::BenchWindow},
                   app_.add_flag("--window")
                       ->description("Time the way from a decoded image to a drawn frame"));
    }

    void add_model_options() {
        ModelSettings& settings = options_.launch.settings;
        Choices<std::optional<std::string>> preset_names;
        for (const Preset& preset : presets()) preset_names.emplace_back(preset.name, preset.name);
        const std::string numbers = "one number, or three with commas";
        for (CLI::Option* option :
             {add_choice(app_, "--preset", settings.preset, preset_names,
                         "How samples of 0..255 become values"),
              add_parsed(app_, "--mean", "X[,X,X]", settings.mean, parse_channel_numbers, numbers,
                         "Taken off each sample"),
              add_parsed(app_, "--deviation", "X[,X,X]", settings.deviation, parse_channel_numbers,
                         numbers, "What the rest is divided by"),
              add_choice(app_, "--order", settings.order,
                         choices_named<ChannelOrder, std::optional<ChannelOrder>>(kOrderNames),
                         "The order of the input's channels"),
              add_choice(app_, "--fit", settings.fit,
                         choices_named<Fit, std::optional<Fit>>(kFitNames),
                         "How a picture gets the input's size"),
              add_parsed(app_, "--input-size", "WxH", settings.size, parse_picture_size,
                         "a size such as 288x224", "Where the model leaves it open (224x224)"),
              add_text(app_, "--labels", "FILE|imagenet", settings.labels_file,
                       "The names of the classes"),
              add_text(app_, "--output", "NAME", settings.output_name,
                       "The output to predict from (the first)"),
              add_choice(app_, "--output-kind", settings.output,
                         choices_named<OutputKind, std::optional<OutputKind>>(kOutputKindNames),
                         "Whether it needs a softmax"),
              app_.add_flag("--partial", options_.launch.is_partial,
                            "Show the layers before unsupported operators")}) {
            option->group("For your own model; these outrank MODEL.convscope.json");
        }
    }

    void add_verify_options() {
        Tolerance& tolerance = options_.tolerance;
        for (CLI::Option* option :
             {add_text(app_, "--reference", "PATH", options_.reference,
                       "An .npz file or an ONNX test-data folder"),
              add_text(app_, "--junit", "FILE", options_.junit, "Also write a JUnit XML report"),
              add_number(app_, "--rtol", tolerance.relative, 0.0, 1e6,
                         "Limit, as a share of the largest magnitude (1e-4)"),
              add_number(app_, "--atol", tolerance.absolute, 0.0, 1e6,
                         "Floor under that limit (1e-6)")}) {
            only_for({Mode::Verify}, option->group("With --verify"));
        }
    }

    void add_explain_options() {
        Question& question = options_.question;
        const auto set_place = [this](const std::string& text) {
            options_.place = parse_place(text);
        };
        for (CLI::Option* option : {add_text(app_, "--layer", "NAME", options_.window.layer,
                                             "The tensor to show or explain"),
                                    add_number(app_, "--channel", options_.window.channel, 0,
                                               1 << 30, "Its channel, from 0"),
                                    add_number(app_, "--class", question.class_index, 0, 1 << 30,
                                               "The class to explain (the top one)")}) {
            only_for({Mode::Window, Mode::Screenshot, Mode::Explain, Mode::BenchExplain},
                     option->group("With --explain, the window or --screenshot"));
        }
        only_for({Mode::Explain}, add_text(app_, "--out", "FILE.png|FILE.npz", options_.out,
                                           "A picture, or the raw arrays")
                                      ->group("With --explain"));
        for (CLI::Option* option :
             {app_.add_option_function<std::string>("--at", set_place,
                                                    "The value in the channel (the strongest)")
                  ->type_name("ROW,COLUMN"),
              add_number(app_, "--steps", question.steps, 1, 10'000,
                         "For integrated (50) and maximize (200)"),
              add_number(app_, "--square", question.square, 1, 1 << 14,
                         "Occlusion's square, in pixels"),
              add_number(app_, "--stride", question.stride, 1, 1 << 14,
                         "Occlusion's step, in pixels")}) {
            only_for({Mode::Explain, Mode::BenchExplain}, option->group("With --explain"));
        }
    }

    void add_window_options() {
        WindowOptions& window = options_.window;
        ViewSettings& settings = window.settings;
        const auto set_size = [&window](const std::string& text) {
            window.size = parse_size(text);
        };
        for (CLI::Option* option :
             {add_choice(app_, "--method", options_.question.method,
                         choices_named<Method>(kMethodNames), "For --view explain")
                  ->type_name("METHOD"),
              add_choice(app_, "--view", settings.view,
                         {{"maps", View::Maps},
                          {"filters", View::Filters},
                          {"overlay", View::Overlay},
                          {"explain", View::Explain},
                          {"compare", View::Compare},
                          {"graph", View::Graph},
                          {"kernel", View::Kernel}},
                         "What fills the middle"),
              add_choice(app_, "--sort", settings.order,
                         {{"index", Order::Index}, {"peak", Order::Peak}, {"mean", Order::Mean}},
                         "The order of the channels"),
              add_choice(app_, "--range", settings.range,
                         {{"channel", RangeScope::Channel}, {"layer", RangeScope::Layer}},
                         "What the colours span"),
              add_choice(app_, "--theme", settings.theme,
                         {{"dark", Theme::Dark}, {"light", Theme::Light}}, "The window's colours"),
              app_.add_option_function<std::string>("--size", set_size, "The size before scaling")
                  ->type_name("WxH"),
              add_number(app_, "--scale", window.scale, 0.5F, 4.0F,
                         "Pixels for each point (the monitor's)"),
              app_.add_flag("--no-interop")
                  ->description("Copy maps through the host, even on NVIDIA GL")}) {
            only_for({Mode::Window, Mode::Screenshot},
                     option->group("With the window or --screenshot"));
        }
        app_.add_flag("--print-if-no-display", options_.print_without_display,
                      "With no display, print what the window would show");
    }

    void only_for(std::vector<Mode> modes, const CLI::Option* option) {
        restricted_.emplace_back(option, std::move(modes));
    }

    void choose_mode() {
        for (const auto& [mode, flag] : modes_) {
            if (flag->count() == 0) continue;
            if (options_.mode == Mode::Bench && mode == Mode::Explain) {
                options_.mode = Mode::BenchExplain;
                continue;
            }
            if (options_.mode != Mode::Window) {
                throw InputError(fmt::format("{} and {} cannot be used together",
                                             name_of(options_.mode), flag->get_name()));
            }
            options_.mode = mode;
        }
        if (options_.mode == Mode::Bench && app_.count("--window") > 0)
            options_.mode = Mode::BenchWindow;
    }

    std::string name_of(Mode mode) const {
        if (mode == Mode::BenchExplain) return "--bench --explain";
        if (mode == Mode::BenchWindow) return "--bench --window";
        return mode == Mode::Window ? "the window" : modes_.at(mode)->get_name();
    }

    void check_modes_of_options() const {
        for (const auto& [option, modes] : restricted_) {
            if (option->count() > 0 && std::ranges::count(modes, options_.mode) == 0) {
                throw InputError(fmt::format("{} does not apply to {} (see --help)",
                                             option->get_name(), name_of(options_.mode)));
            }
        }
    }

    CLI::App app_{"Look inside convolutional networks.", "convscope"};
    Options options_;
    std::vector<std::string> inputs_;

    std::map<Mode, CLI::Option*> modes_;
    std::vector<std::pair<const CLI::Option*, std::vector<Mode>>> restricted_;
};

}  // namespace

std::optional<Options> parse_options(int argc, const char* const* argv) {
    return Parser().parse(argc, argv);
}

}  // namespace convscope::app
