#include "app/cli/options.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "app/gfx/window.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace convscope::app {
namespace {

constexpr const char* kFooter =
    "With no mode, the window opens.\n"
    "Exit status: 0 fine; 1 verification failed; 2 bad usage or input; 3 no GPU or display.";

template <class Value>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, Value& value,
                        const std::vector<std::pair<std::string, Value>>& choices,
                        const std::string& help) {
    std::vector<std::string> words;
    words.reserve(choices.size());
    for (const auto& choice : choices) words.push_back(choice.first);
    const auto set = [=, &value](const std::string& word) {
        const auto found = std::ranges::find(words, word);
        if (found == words.end()) {
            throw InputError(
                fmt::format("{}: '{}' is not one of {}", flag, word, fmt::join(words, ", ")));
        }
        value = choices[found - words.begin()].second;
    };
    return app.add_option_function<std::string>(flag, set, help)
        ->type_name(fmt::format("{}", fmt::join(words, "|")));
}

template <class Number, class Target>
CLI::Option* add_number(CLI::App& app, const std::string& flag, Target& value, Number low,
                        Number high, const std::string& help) {
    const auto set = [=, &value](const std::string& text) {
        Number number{};
        const char* const last = text.data() + text.size();
        const auto [end, error] = std::from_chars(text.data(), last, number);
        const bool in_range = number >= low && number <= high;  // False for NaN.
        if (error != std::errc{} || end != last || !in_range) {
            throw InputError(fmt::format("{}: '{}' is not a {}number from {} to {}", flag, text,
                                         std::is_integral_v<Number> ? "whole " : "", low, high));
        }
        value = number;
    };
    return app.add_option_function<std::string>(flag, set, help)
        ->type_name(std::is_integral_v<Number> ? "N" : "X");
}

template <class Target>
CLI::Option* add_text(CLI::App& app, const std::string& flag, const std::string& kind,
                      Target& value, const std::string& help) {
    const auto set = [=, &value](const std::string& text) {
        if (text.empty() || text.starts_with("--")) throw InputError(flag + " needs " + kind);
        value = text;
    };
    return app.add_option_function<std::string>(flag, set, help)->type_name(kind);
}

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

std::vector<std::pair<std::string, Method>> method_choices() {
    std::vector<std::pair<std::string, Method>> choices;
    choices.reserve(kMethodNames.size());
    for (const std::string_view name : kMethodNames)
        choices.emplace_back(name, static_cast<Method>(choices.size()));
    return choices;
}

class Parser {
public:
    Parser() {
        app_.set_version_flag("--version", "convscope " CONVSCOPE_VERSION);
        app_.footer(kFooter);
        app_.get_formatter()->column_width(34);
        app_.add_option("INPUT", inputs_, "Images, folders of them, or .npy tensors")
            ->type_name("");
        add_common();
        add_modes();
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
        check_usage();
        return options_;
    }

private:
    void add_common() {
        add_text(app_, "--model", "NAME|FILE.onnx", options_.launch.model,
                 "zfnet (the default), lenet5, or an ONNX file");
        add_choice(app_, "--device", options_.launch.device,
                   {{"auto", DeviceChoice::Auto},
                    {"cuda", DeviceChoice::Cuda},
                    {"cpu", DeviceChoice::Cpu}},
                   "Where to run; cuda never falls back");
        add_choice(app_, "--precision", wants_half_, {{"fp32", false}, {"fp16", true}},
                   "Only fp32 is available");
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
            {Mode::Explain,
             add_choice(app_, "--explain", options_.question.method, method_choices(),
                        fmt::format("{}", fmt::join(kMethodNames, ", ")))
                 ->type_name("METHOD")},
            {Mode::Screenshot,
             add_text(app_, "--screenshot", "FILE.png", target, "Save a picture of the window")},
        };
        for (const auto& [mode, flag] : modes_) flag->group("Modes");
        for (CLI::Option* option :
             {add_number(app_, "--batch", options_.batch, 1, 65536, "Inputs in each pass (1)"),
              add_number(app_, "--seconds", options_.seconds, 0.0, 600.0,
                         "How long to measure (1)")}) {
            const bool is_batch = option->get_name() == "--batch";
            only_for({Mode::Bench, is_batch ? Mode::Bench : Mode::BenchExplain},
                     option->group("With --bench"));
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
             {add_choice(app_, "--method", options_.question.method, method_choices(),
                         "For --view explain")
                  ->type_name("METHOD"),
              add_choice(app_, "--view", settings.view,
                         {{"maps", View::Maps},
                          {"filters", View::Filters},
                          {"overlay", View::Overlay},
                          {"explain", View::Explain},
                          {"compare", View::Compare}},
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
    }

    std::string name_of(Mode mode) const {
        if (mode == Mode::BenchExplain) return "--bench --explain";
        return mode == Mode::Window ? "the window" : modes_.at(mode)->get_name();
    }

    void check_explain_usage() const {
        const Method method = options_.question.method;
        const std::string_view name = kMethodNames[static_cast<int>(method)];
        const bool takes_one = method != Method::Top9 && method != Method::Maximize;
        const std::map<std::string, bool> applies{
            {"--steps", method == Method::Integrated || method == Method::Maximize},
            {"--square", method == Method::Occlusion},
            {"--stride", method == Method::Occlusion},
            {"--at", takes_one && method != Method::GradCam && method != Method::Occlusion}};
        for (const auto& [flag, is_allowed] : applies) {
            if (!is_allowed && app_.count(flag) > 0)
                throw InputError(fmt::format("{} does not apply to {}", flag, name));
        }
        if (options_.mode == Mode::BenchExplain) return;
        if (takes_one && inputs_.size() != 1)
            throw InputError(fmt::format("--explain {} needs one INPUT", name));
        const std::string extension = extension_of(options_.out);
        if (extension != ".png" && extension != ".npz")
            throw InputError("--explain needs --out FILE.png or --out FILE.npz");
    }

    void check_usage() const {
        const Mode mode = options_.mode;
        const std::string name = name_of(mode);
        for (const auto& [option, modes] : restricted_) {
            if (option->count() > 0 && std::ranges::count(modes, mode) == 0) {
                throw InputError(
                    fmt::format("{} does not apply to {} (see --help)", option->get_name(), name));
            }
        }
        if (mode == Mode::Explain || mode == Mode::BenchExplain) check_explain_usage();
        if (wants_half_) throw InputError("--precision: fp16 is not available; use fp32");
        const std::size_t given = inputs_.size();
        if (mode == Mode::Predict && given == 0) throw InputError("--predict needs an INPUT");
        if (mode == Mode::Export && given != 1)
            throw InputError("--export needs one INPUT after FILE.npz");
        if (mode == Mode::Verify && given > 1) throw InputError("--verify takes at most one INPUT");
        if (mode == Mode::Evaluate && given > 0)
            throw InputError("--evaluate takes no INPUT after DATA");
        // Swapped arguments would otherwise overwrite the user's picture.
        if (mode == Mode::Export && extension_of(options_.target) != ".npz") {
            throw FileError(options_.target, "the file to export to must end in .npz");
        }
        if (mode == Mode::Screenshot && extension_of(options_.target) != ".png") {
            throw FileError(options_.target, "the screenshot's name must end in .png");
        }
    }

    CLI::App app_{"Look inside convolutional networks.", "convscope"};
    Options options_;
    std::vector<std::string> inputs_;
    bool wants_half_ = false;
    std::map<Mode, CLI::Option*> modes_;
    std::vector<std::pair<const CLI::Option*, std::vector<Mode>>> restricted_;
};

}  // namespace

std::optional<Options> parse_options(int argc, const char* const* argv) {
    return Parser().parse(argc, argv);
}

}  // namespace convscope::app
