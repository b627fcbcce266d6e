#include "app/cli/options/usage.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/explain/method.hpp"
#include "engine/figures/figure_file.hpp"
#include "engine/model/input.hpp"

namespace convscope::app {
namespace {

bool takes(const ExplainMethod& method, const std::string& option) {
    return std::ranges::count(method.options, option, &MethodOption::name) > 0;
}

void check_explain_usage(const Options& options,
                         const std::function<bool(const std::string&)>& was_given) {
    const ExplainMethod& method = *options.request.method;
    const std::string_view name = method.name;
    const bool takes_one = method.input == ExplainInput::Given;
    std::map<std::string, bool> applies{{"--at", method.takes_position()}};
    for (const auto& [option, value] : options.request.options)
        applies["--" + option] = takes(method, option);
    for (const auto& [flag, is_allowed] : applies) {
        if (!is_allowed && was_given(flag))
            throw InputError(fmt::format("{} does not apply to {}", flag, name));
    }
    if (options.mode == Mode::BenchExplain) return;
    const std::vector<Path>& inputs = options.launch.inputs;
    if (takes_one && inputs.empty())
        throw InputError(fmt::format("--explain {} needs one INPUT", name));
    const bool is_one_picture = inputs.size() == 1 && looks_like_input(inputs[0]);
    // For one picture, a name with some other extension is a slip, and no folder.
    if (options.explains_into_folder() &&
        (!is_one_picture || !options.out.has_extension() || is_folder(options.out)))
        return;
    if (was_given("--format")) throw InputError("--format needs --out FOLDER");
    if (takes_one && (inputs.size() > 1 || is_folder(inputs[0])))
        throw InputError(fmt::format(
            "--explain {} needs one INPUT for a file; for many, give --out FOLDER", name));
    const std::string extension = extension_of(options.out);
    if (extension != ".png" && extension != ".npz") {
        throw InputError("--explain needs --out FILE.png or --out FILE.npz");
    }
}

void check_figure_usage(const Options& options,
                        const std::function<bool(const std::string&)>& was_given) {
    const bool is_animation = figure_kind(options.target) == FileKind::Animation;
    if (is_animation && options.figure.is_clear)
        throw InputError("an animation has a white background; leave out --background");
    std::vector methods = options.methods;
    if (methods.empty() && options.request.method) methods = {options.request.method};
    if (methods.empty() && (options.versus || !options.request.options.empty()))
        throw InputError(
            fmt::format("--{} needs --method or --methods",
                        options.versus ? "versus" : options.request.options.begin()->first));
    for (const auto& given : options.request.options) {
        const std::string& option = given.first;
        const auto takes_it = [&](const ExplainMethod* method) { return takes(*method, option); };
        if (std::ranges::none_of(methods, takes_it))
            throw InputError(fmt::format("--{} applies to none of the methods given", option));
    }
    if (options.methods.empty()) return;
    if (is_animation) throw InputError("--methods has no animation; give a .png, .svg or .pdf");
    for (const char* flag : {"--view", "--method", "--channel", "--sort", "--range", "--sweep",
                             "--compare", "--similar-to"}) {
        if (was_given(flag))
            throw InputError(fmt::format("{} does not apply to a figure of --methods", flag));
    }
}

void check_inputs(Mode mode, std::size_t given) {
    if (mode == Mode::Predict && given == 0) throw InputError("--predict needs an INPUT");
    if (mode == Mode::Faithfulness && given == 0) throw InputError("--faithfulness needs an INPUT");
    if (mode == Mode::Export && given == 0)
        throw InputError("--export needs an INPUT after FILE.npz");
    if (mode == Mode::Features && given == 0)
        throw InputError("--features needs an INPUT after FILE.npz");
    if (mode == Mode::Evaluate && given > 0)
        throw InputError("--evaluate takes no INPUT after DATA");
    if (mode == Mode::Download && given > 0) throw InputError("--download takes one NAME");
}

void check_learning_usage(const Options& options,
                          const std::function<bool(const std::string&)>& was_given) {
    const std::size_t inputs = options.launch.inputs.size();
    if (options.mode == Mode::Train) {
        if (inputs > 0) throw InputError("--train takes no INPUT after DATA");
        if (extension_of(options.out) != ".onnx") throw InputError("--train needs --out FILE.onnx");
        if (was_given("--momentum") && options.training.optimiser != Optimiser::Sgd)
            throw InputError("--momentum needs --optimiser sgd");
    } else {
        if (inputs > (options.task == FitnessProblem::Digits ? 1U : 0U))
            throw InputError("only --evolve digits takes an INPUT: one folder of digits");
        if (was_given("--out") && extension_of(options.out) != ".json")
            throw InputError("--evolve saves to --out FILE.json");
    }
    if (was_given("--weights"))
        throw InputError("--weights does not apply to a run from random weights");
}

}  // namespace

void check_usage(const Options& options, const std::function<bool(const std::string&)>& was_given) {
    const Mode mode = options.mode;
    if (mode == Mode::Explain || mode == Mode::BenchExplain)
        check_explain_usage(options, was_given);
    if (mode == Mode::Train || mode == Mode::Evolve) check_learning_usage(options, was_given);
    if (mode == Mode::Figure) check_figure_usage(options, was_given);
    const bool needs_gradients = !options.methods.empty() || mode == Mode::Explain ||
                                 mode == Mode::BenchExplain || mode == Mode::Faithfulness ||
                                 mode == Mode::Train;
    if (needs_gradients && options.launch.precision == Precision::Half)
        throw InputError(
            "--precision fp16 does not apply to explaining or training, which are in fp32");
    check_inputs(mode, options.launch.inputs.size());
    if (mode == Mode::Export && extension_of(options.target) != ".npz") {
        throw FileError(options.target, "the file to export to must end in .npz");
    }
    if (mode == Mode::Features && extension_of(options.target) != ".npz")
        throw FileError(options.target, "the file for the features must end in .npz");
    if (mode == Mode::Evaluate && was_given("--out") && extension_of(options.out) != ".csv")
        throw InputError("--evaluate writes its rows to --out FILE.csv");
    if (mode == Mode::Predict && was_given("--out") && extension_of(options.out) != ".png" &&
        extension_of(options.out) != ".npz")
        throw InputError("--predict writes a mask to --out FILE.png or --out FILE.npz");
    if (options.trace && looks_like_input(*options.trace))
        throw FileError(*options.trace, "this names a picture, and not a trace");
    if (mode == Mode::Screenshot && extension_of(options.target) != ".png") {
        throw FileError(options.target, "the screenshot's name must end in .png");
    }
}

}  // namespace convscope::app
