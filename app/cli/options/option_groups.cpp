// The modes, and the options for looking at a model.
#include <map>

#include "app/cli/options/option_table.hpp"
#include "app/cli/options/option_types.hpp"
#include "engine/augmentation/distortion.hpp"
#include "engine/base/text.hpp"
#include "engine/explain/methods/registry.hpp"

namespace convscope::app {
namespace {

/// -1 for a part that is no number of a usable size.
std::pair<int, int> parse_pair(const std::string& text, char separator) {
    const auto number = [](const std::string& part) {
        const std::int64_t value = parse_integer(part).value_or(-1);
        return value >= 0 && value <= kLargestTensor ? static_cast<int>(value) : -1;
    };
    const std::size_t middle = std::min(text.find(separator), text.size());
    return {number(text.substr(0, middle)), number(text.substr(std::min(middle + 1, text.size())))};
}

PictureSize parse_size(const std::string& text, PictureSize smallest) {
    const auto [width, height] = parse_pair(text, 'x');
    if (width < smallest.width || height < smallest.height || width > 4096 || height > 4096) {
        throw InputError(fmt::format("--size: '{}' is not a size from {}x{} to 4096x4096", text,
                                     smallest.width, smallest.height));
    }
    return {width, height};
}

std::pair<int, int> parse_place(const std::string& text) {
    const auto [row, column] = parse_pair(text, ',');
    if (row < 0 || column < 0)
        throw InputError(fmt::format("--at: '{}' is not a row and a column, such as 3,12", text));
    return {row, column};
}

std::vector<Mode> all_modes_but(std::initializer_list<Mode> left_out) {
    std::vector<Mode> modes;
    for (int mode = 0; mode <= static_cast<int>(Mode::Evolve); ++mode) {
        if (std::ranges::count(left_out, static_cast<Mode>(mode)) == 0)
            modes.push_back(static_cast<Mode>(mode));
    }
    return modes;
}

Choices<const ExplainMethod*> method_choices() {
    Choices<const ExplainMethod*> choices;
    for (const ExplainMethod& method : explain_methods())
        choices.emplace_back(method.name, &method);
    return choices;
}

/// One flag for each name. Where methods share a name, its help is that of them all.
void add_method_options(OptionTable& table) {
    std::map<std::string, CLI::Option*> flags;
    for (const ExplainMethod& method : explain_methods()) {
        for (const MethodOption& option : method.options) {
            const std::string name(option.name);
            CLI::Option*& flag = flags[name];
            if (flag) {
                flag->description(fmt::format("{}; {}", flag->get_description(), option.help));
                continue;
            }
            std::optional<int>& value = table.method_options[name];
            const auto set_by_name = [&value, &option](const std::string& text) {
                value = option.value_named(text);
            };
            flag = option.names.empty()
                       ? add_number(table.app, "--" + name, value, 1, option.most,
                                    std::string(option.help))
                       : table.app
                             .add_option_function<std::string>("--" + name, set_by_name,
                                                               std::string(option.help))
                             ->type_name(fmt::format("{}", fmt::join(option.names, "|")));
            table.only_for({Mode::Explain, Mode::BenchExplain, Mode::Figure},
                           flag->group("With --explain"));
        }
    }
}

}  // namespace

std::vector<Mode> modes_with_a_model() {
    return all_modes_but({Mode::Download, Mode::Evolve});
}

void add_common(OptionTable& table) {
    table.only_for(
        modes_with_a_model(),
        add_text(
            table.app, "--model", "NAME|FILE.onnx", table.options.launch.model,
            "zfnet (the default), lenet5, lenet-simard, lenet-residual, a downloaded model, or an "
            "ONNX file"));
    table.only_for(
        modes_with_a_model(),
        add_text(table.app, "--weights", "DIR", table.options.launch.settings.weights,
                 "lw1.wei and so on for lenet-simard, or layer1.txt and so on for zfnet"));
    table.only_for(all_modes_but({Mode::Download}),
                   add_choice(table.app, "--device", table.options.launch.device,
                              {{"auto", DeviceChoice::Auto},
                               {"cuda", DeviceChoice::Cuda},
                               {"cpu", DeviceChoice::Cpu}},
                              "Where to run; cuda never falls back"));
    table.only_for(modes_with_a_model(),
                   add_choice(table.app, "--precision", table.options.launch.precision,
                              {{"fp32", Precision::Full}, {"fp16", Precision::Half}},
                              "fp16 rounds the operands of products; CUDA only"));
    table.only_for({Mode::Predict, Mode::Window, Mode::Screenshot, Mode::Figure},
                   add_number(table.app, "--top", table.options.launch.top, 1, 1'000'000,
                              "How many classes to show (5)"));
    table.only_for(all_modes_but({Mode::Window}),
                   table.app.add_flag("--json", table.options.json, "Print results as JSON"));
    table.only_for(
        {Mode::Predict, Mode::Screenshot, Mode::Figure, Mode::Export, Mode::Verify, Mode::Bench,
         Mode::Explain, Mode::Train, Mode::Evolve, Mode::Evaluate, Mode::Features, Mode::Compare},
        table.app.add_flag("--force", table.options.force,
                           "Replace a file that convscope did not write"));
    table.only_for(
        {Mode::Evaluate, Mode::Train, Mode::Compare, Mode::Window, Mode::Screenshot, Mode::Figure},
        add_choice(table.app, "--folder-order", table.options.folder_order,
                   choices_named<FolderOrder, std::optional<FolderOrder>>(kFolderOrderNames),
                   "How class folders named 0, 1, 10 and so on are read"));
}

void add_modes(OptionTable& table) {
    Path& target = table.options.target;
    table.modes = {
        {Mode::Predict,
         table.app.add_flag("--predict")
             ->description("Print the top classes, boxes or segments for each INPUT")},
        {Mode::Export, add_text(table.app, "--export", "FILE.npz", target,
                                "Write the tensors for each INPUT, as a reference")},
        {Mode::Verify,
         table.app.add_flag("--verify")->description("Check each layer against a reference")},
        {Mode::Evaluate, add_text(table.app, "--evaluate", "DATA", target,
                                  "Score MNIST files, class folders or a list")},
        {Mode::Bench, table.app.add_flag("--bench")->description("Time the pass and each kernel")},
        {Mode::Explain,
         add_choice(table.app, "--explain", table.options.request.method, method_choices(),
                    fmt::format("{}", fmt::join(method_names(), ", ")))
             ->type_name("METHOD")},
        {Mode::Faithfulness, table.app.add_flag("--faithfulness")
                                 ->description("Rate the explanation methods on the INPUTs")},
        {Mode::Features, add_text(table.app, "--features", "FILE.npz", target,
                                  "Write one layer's features for each INPUT")},
        {Mode::Compare,
         add_text(table.app, "--compare", "OTHER.onnx", table.options.other_model,
                  "Compare two models layer by layer; with --view diff, in the window")},
        {Mode::Train, add_text(table.app, "--train", "DATA|samples", target,
                               "Train a LeNet (lenet5) from random weights")},
        {Mode::Evolve,
         add_choice(table.app, "--evolve", table.options.task,
                    choices_named<FitnessProblem>(kFitnessProblemNames),
                    "Evolve a packed network; for digits, INPUT may be MNIST's folder")},
        {Mode::Download, add_text(table.app, "--download", "NAME", target,
                                  "Fetch a model into the cache: zfnet512")},
        {Mode::Screenshot,
         add_text(table.app, "--screenshot", "FILE.png", target, "Save a picture of the window")},
        {Mode::Figure,
         add_text(table.app, "--figure", "FILE", target,
                  "Export a view, or --methods by INPUTs: .png, .svg, .pdf, or .gif to animate")},
    };
    for (const auto& [mode, flag] : table.modes) flag->group("Modes");
    const auto with_bench = [&table](std::vector<Mode> modes, CLI::Option* option) {
        table.only_for(std::move(modes), option->group("With --bench"));
    };
    with_bench({Mode::Bench, Mode::Train}, add_number(table.app, "--batch", table.options.batch, 1,
                                                      65536, "Inputs in each pass (1)"));
    with_bench({Mode::Bench, Mode::BenchExplain, Mode::BenchWindow},
               add_number(table.app, "--seconds", table.options.seconds, 0.0, 600.0,
                          "How long to measure (1)"));
    with_bench({Mode::Bench}, add_text(table.app, "--trace", "FILE.json", table.options.trace,
                                       "Also write a trace that Perfetto opens"));
    with_bench({Mode::BenchWindow},
               table.app.add_flag("--window")
                   ->description("Time the way from a decoded image to a drawn frame"));
}

void add_model_options(OptionTable& table) {
    ModelSettings& settings = table.options.launch.settings;
    Choices<std::optional<std::string>> preset_names;
    for (const Preset& preset : presets()) preset_names.emplace_back(preset.name, preset.name);
    const std::string numbers = "one number, or three with commas";
    for (CLI::Option* option :
         {add_text(table.app, "--card", "FILE", table.options.launch.card_file,
                   "A model card from elsewhere, as for many checkpoints"),
          add_choice(table.app, "--preset", settings.preset, preset_names,
                     "How samples of 0..255 become values"),
          add_parsed(table.app, "--mean", "X[,X,X]", settings.mean, parse_channel_numbers, numbers,
                     "Taken off each sample"),
          add_parsed(table.app, "--deviation", "X[,X,X]", settings.deviation, parse_channel_numbers,
                     numbers, "What the rest is divided by"),
          add_choice(table.app, "--order", settings.order,
                     choices_named<ChannelOrder, std::optional<ChannelOrder>>(kOrderNames),
                     "The order of the input's channels"),
          add_choice(table.app, "--fit", settings.fit,
                     choices_named<Fit, std::optional<Fit>>(kFitNames),
                     fmt::format("{}", fmt::join(kFitNames, ", ")))
              ->type_name("NAME"),
          add_parsed(table.app, "--resize", "N", settings.resize, parse_picture_size,
                     "a size such as 256", "The shorter side, before the centre is cropped"),
          add_choice(
              table.app, "--interpolation", settings.interpolation,
              choices_named<Interpolation, std::optional<Interpolation>>(kInterpolationNames),
              "Pillow's bilinear (the default), bicubic, nearest or lanczos; or OpenCV's linear")
              ->type_name("NAME"),
          add_parsed(table.app, "--sample-range", "LOW,HIGH|each", settings.sample_range,
                     parse_sample_range, "a rising pair of numbers such as 0,4095, or each",
                     "Black and white, in deep pictures that state none"),
          add_parsed(table.app, "--input-size", "WxH", settings.size, parse_picture_size,
                     "a size such as 288x224", "Where the model leaves it open (224x224)"),
          add_text(table.app, "--labels", "FILE|imagenet", settings.labels_file,
                   "The names of the classes"),
          add_text(table.app, "--output", "NAME", settings.output_name,
                   "The output to predict from (the first)"),
          add_choice(table.app, "--output-kind", settings.output,
                     choices_named<OutputKind, std::optional<OutputKind>>(kOutputKindNames),
                     fmt::format("{}", fmt::join(kOutputKindNames, ", ")))
              ->type_name("KIND"),
          table.app.add_flag("--partial", table.options.launch.is_partial,
                             "Show the layers before unsupported operators")}) {
        table.only_for(modes_with_a_model(),
                       option->group("For your own model; these outrank MODEL.convscope.json"));
    }
}

void add_verify_options(OptionTable& table) {
    Tolerance& tolerance = table.options.tolerance;
    for (CLI::Option* option :
         {add_text(table.app, "--reference", "PATH", table.options.reference,
                   "An .npz file or an ONNX test-data folder"),
          add_number(table.app, "--rtol", tolerance.relative, 0.0, 1e6,
                     "One limit for a tensor, as a share of its largest value"),
          add_number(table.app, "--atol", tolerance.absolute, 0.0, 1e6,
                     "A floor under every limit")}) {
        table.only_for({Mode::Verify}, option->group("With --verify"));
    }
    table.only_for(
        {Mode::Verify, Mode::Compare},
        add_text(table.app, "--junit", "FILE", table.options.junit, "Also write a JUnit XML report")
            ->group("With --verify"));
}

void add_explain_options(OptionTable& table) {
    const auto set_place = [&table](const std::string& text) {
        table.options.place = parse_place(text);
    };
    table.only_for({Mode::Window, Mode::Screenshot, Mode::Figure, Mode::Explain, Mode::BenchExplain,
                    Mode::Export, Mode::Features},
                   table.app
                       .add_option("--layer", table.options.layers,
                                   "The tensor to show or explain; for --export, each one to write")
                       ->type_name("NAME")
                       ->allow_extra_args(false)
                       ->group("With --explain, the window, --screenshot or --figure"));
    for (CLI::Option* option : {add_number(table.app, "--channel", table.options.channel, 0,
                                           1 << 30, "Its channel, from 0"),
                                add_text(table.app, "--class", "N|LABEL", table.options.class_name,
                                         "The class to explain (the top one)")}) {
        std::vector modes{Mode::Window, Mode::Screenshot, Mode::Figure, Mode::Explain,
                          Mode::BenchExplain};
        if (option->get_name() == "--class") modes.push_back(Mode::Faithfulness);
        table.only_for(modes,
                       option->group("With --explain, the window, --screenshot or --figure"));
    }
    table.only_for({Mode::Explain, Mode::BenchExplain, Mode::Figure},
                   add_text(table.app, "--versus", "N|LABEL", table.options.versus,
                            "Explain why the class, and not this one")
                       ->group("With --explain"));
    const auto set_methods = [&table](const std::vector<std::string>& names) {
        for (const std::string& name : names) table.options.methods.push_back(find_method(name));
    };
    table.only_for(
        {Mode::Faithfulness, Mode::Figure},
        table.app
            .add_option_function<std::vector<std::string>>(
                "--methods", set_methods, "The methods to rate (all that apply), or to draw")
            ->type_name("NAME,...")
            ->delimiter(',')
            ->allow_extra_args(false)
            ->group("With --faithfulness or --figure"));
    table.only_for(
        {Mode::Explain, Mode::Train, Mode::Evolve, Mode::Evaluate, Mode::Predict},
        add_text(
            table.app, "--out", "FILE", table.options.out,
            "A mask or an explanation (.png, .npz), a folder of explanations, each input's scores "
            "(.csv), a trained model (.onnx) or an individual (.json)"));
    table.only_for({Mode::Explain}, add_choice(table.app, "--format", table.options.writes_arrays,
                                               {{"png", false}, {"npz", true}},
                                               "Of the files in a folder of explanations (png)")
                                        ->group("With --explain"));
    table.only_for({Mode::Explain, Mode::BenchExplain},
                   table.app
                       .add_option_function<std::string>("--at", set_place,
                                                         "The value in the channel (the strongest)")
                       ->type_name("ROW,COLUMN")
                       ->group("With --explain"));
    add_method_options(table);
}

void add_window_options(OptionTable& table) {
    WindowFlags& window = table.options.window;
    const WindowChoices& choices = table.window;
    const auto places = choices_named<int, std::optional<int>>;
    const auto set_size = [&](const std::string& text) {
        window.size = parse_size(
            text, table.app.count("--figure") > 0 ? FigureStyle::kSmallest : choices.smallest);
    };
    for (CLI::Option* option :
         {add_choice(table.app, "--method", table.options.request.method, method_choices(),
                     "For --view explain")
              ->type_name("METHOD"),
          add_choice(table.app, "--view", window.view, places(choices.views),
                     fmt::format("{}", fmt::join(choices.views, ", ")))
              ->type_name("NAME"),
          add_choice(table.app, "--sort", window.sort, places(choices.sorts),
                     "The order of the channels"),
          add_choice(table.app, "--range", window.range, places(choices.ranges),
                     "What the colours span"),
          add_choice(table.app, "--sweep", window.sweep, places(kDistortionNames),
                     "For --view distort")
              ->type_name("NAME"),
          table.app.add_option_function<std::string>("--size", set_size, "The size before scaling")
              ->type_name("WxH"),
          add_number(table.app, "--scale", window.scale, 0.5F, 4.0F,
                     "Pixels for each point (the monitor's)"),
          table.app.add_flag("--no-interop")
              ->description("Copy maps through the host, even on NVIDIA GL")}) {
        std::vector modes{Mode::Window, Mode::Screenshot, Mode::Figure};
        if (option->get_name() == "--method") modes.push_back(Mode::BenchWindow);
        table.only_for(modes, option->group("With the window, --screenshot or --figure"));
    }
    for (CLI::Option* option : {add_choice(table.app, "--theme", window.theme,
                                           places(choices.themes), "The window's colours"),
                                table.app.add_flag("--present", window.presents,
                                                   "Full screen in large type, for a projector")})
        table.only_for({Mode::Window, Mode::Screenshot},
                       option->group("With the window or --screenshot"));
    FigureStyle& figure = table.options.figure;
    for (CLI::Option* option :
         {add_text(table.app, "--title", "TEXT", figure.title, "In place of the view's name"),
          add_choice(table.app, "--background", figure.is_clear,
                     {{"white", false}, {"clear", true}}, "Of the figure (white)")})
        table.only_for({Mode::Figure}, option->group("With --figure"));
    // In no group, and so not in the help.
    table.only_for({Mode::Window},
                   table.app.add_option("--python-host", window.python_host)->group(""));
    table.app.add_flag("--print-if-no-display", table.options.print_without_display,
                       "With no display, print what the window would show");
}

}  // namespace convscope::app
