#include "app/window_mode.hpp"

#include <csignal>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/console.hpp"
#include "app/cli/process/signals.hpp"
#include "app/hosts/offscreen.hpp"
#include "app/hosts/window.hpp"
#include "app/shell/application.hpp"
#include "app/shell/panels/status_bar.hpp"
#include "app/views/explain/explain_view.hpp"
#include "app/views/registry.hpp"
#include "engine/base/assets.hpp"
#include "engine/base/text.hpp"
#include "engine/compare/model_pair.hpp"
#include "engine/data/class_finder.hpp"
#include "engine/explain/methods/registry.hpp"
#include "engine/image/codecs/codec.hpp"

namespace convscope::app {
namespace {

constexpr std::string_view kHeadlessModes =
    "--predict, --export, --verify, --evaluate, --explain and --bench need no display; see --help";

void save_screenshot(Application& application, const Options& options) {
    const Image picture = application.finished_picture();
    write_png(options.target, picture, FileKind::Screenshot);
    const Atlas& atlas = application.atlas();
    if (options.json) {
        print_json({{"file", options.target.string()},
                    {"width", picture.width},
                    {"height", picture.height},
                    {"interop", atlas.uses_interop()}});
    } else {
        print("wrote {} ({}x{}; {})\n", printable(options.target.native()), picture.width,
              picture.height, upload_status(atlas));
    }
}

void print_latency(Application& application, const Scene& scene, const Options& options) {
    using Clock = std::chrono::steady_clock;
    constexpr std::size_t kWarmUps = 3;
    if (!scene.picture) throw InputError("--bench --window needs a model that takes pictures");
    const Image decoded = read_image(scene.input, scene.model().card.preprocessing.sample_range);
    const DeviceKind device = scene.device();
    for (std::size_t i = 0; i < kWarmUps; ++i) application.time_new_image(decoded);
    std::vector<double> scenes;
    std::vector<double> frames;
    for (const auto end = Clock::now() + std::chrono::duration<double>(options.seconds);
         frames.empty() || Clock::now() < end;) {
        const Application::Latency latency = application.time_new_image(decoded);
        scenes.push_back(latency.to_scene);
        frames.push_back(latency.to_drawn_frame);
    }
    if (options.json) {
        print_json({{"device", device_key(device)},
                    {"samples", frames.size()},
                    {"median_us", quantile(frames, 0.5)},
                    {"p90_us", quantile(frames, 0.9)},
                    {"scene_us", quantile(scenes, 0.5)},
                    {"interop", application.atlas().uses_interop()},
                    {"kernels", Json::array()}});
    } else {
        print(
            "{}x{} pixels to a drawn frame: {}, of which {} until the maps are computed ({}; {})\n",
            decoded.width, decoded.height, format_duration(quantile(frames, 0.5)),
            format_duration(quantile(scenes, 0.5)), device_title(device),
            upload_status(application.atlas()));
    }
}

void print_instead(const Workspace& workspace, const NoDisplay& why) {
    const Scene& scene = workspace.scene();
    if (scene.prompt) std::rethrow_exception(scene.prompt->refusal);
    if (scene.output_fault) throw FileError(scene.input, *scene.output_fault);
    tell(fmt::format("{}, so the results are printed instead", why.what()));
    print_predictions(scene.input, scene.model(), scene.top);
    print("\n");
    print_timings(scene.snapshot->plan(), workspace.document.pass_timer().samples());
    tell(kHeadlessModes);
}

/// A second Ctrl+C insists, and so does SIGTERM. A terminal that closes may hang up twice.
bool asks_in_window(Safeguard& safeguard, int signal) {
    if (signal == SIGTERM) return false;
    if (safeguard.is_asking()) return signal == SIGHUP;
    if (!safeguard.ask_to_quit()) return false;
    if (signal == SIGINT) tell("the window has unsaved work; answer there, or press Ctrl+C again");
    return true;
}

ViewFlags view_flags_of(const Options& options) {
    const WindowFlags& window = options.window;
    ViewFlags flags{.is_partial = options.launch.is_partial,
                    .layer = options.layer,
                    .channel = options.channel,
                    .box = options.request.task.box,
                    .confidence = options.confidence,
                    .overlap = options.overlap,
                    .class_name = options.class_name,
                    .other_model = options.other_model};
    if (options.folder_order)
        flags.folder_order = kFolderOrderNames[static_cast<int>(*options.folder_order)];
    if (options.other_model) flags.view = "diff";
    if (options.model_was_given) flags.model = options.launch.model;
    for (const Path& input : options.launch.inputs) {
        if (extension_of(input) == ".onnx") {
            flags.model = input;
        } else if (!holds_views(input)) {
            flags.input = input;
        }
    }
    if (window.sort) flags.order = static_cast<Order>(*window.sort);
    if (window.range) flags.range = static_cast<RangeScope>(*window.range);
    if (window.view) flags.view = view_types()[*window.view].id;
    if (options.request.method) flags.method = options.request.method->name;
    if (window.sweep) flags.sweep = kDistortionNames[*window.sweep];
    return flags;
}

ViewSettings first_settings(const Options& options, const std::optional<Preferences>& preferences) {
    ViewSettings settings = settings_from(options.window, preferences);
    if (options.window.view) return settings;
    const bool follows_method = options.mode == Mode::Figure || options.mode == Mode::BenchWindow;
    if (follows_method && options.request.method) settings.view = "explain";
    if (options.other_model) settings.view = "diff";
    return settings;
}

/// Only the window can ask, about the range and then the rest. For timing, any answer will do.
void settle_unasked(Workspace& workspace, const Options& options) {
    const bool is_for_timing = options.mode == Mode::BenchWindow;
    for (int left = 2; left > 0 && workspace.scene().prompt; --left) {
        const PreprocessingPrompt& prompt = *workspace.scene().prompt;
        if (!is_for_timing) std::rethrow_exception(prompt.refusal);
        workspace.document.answer(prompt.choices.front().settings, false);
        workspace.wait();
    }
    // The window would only show the cause, and a picture of that is no result.
    if (options.other_model && !is_for_timing)
        load_other_model(*options.other_model, workspace.scene().model(), options.launch.settings,
                         options.launch.is_partial);
}

void add_explain_flags(Workspace& workspace, const Options& options) {
    if (!options.versus && options.request.options.empty()) return;
    auto* view = dynamic_cast<ExplainView*>(workspace.shown().view.get());
    if (view == nullptr) throw InputError("--versus and a method's options need --view explain");
    std::optional<int> versus;
    if (options.versus) versus = class_meant_by(workspace.scene().model(), *options.versus);
    view->insist_on(versus, options.request.options);
}

/// It needs OpenGL, but no display.
void export_figure(Workspace& workspace, const Options& options) {
    const ViewType& view = *workspace.shown().type;
    if (!view.is_offered_for(workspace.scene().model()))
        throw InputError(
            fmt::format("the view {} does not suit {}", view.id, workspace.scene().model().name));
    add_explain_flags(workspace, options);
    if (view.stand_in.empty()) workspace.shown().view->on_open();
    Offscreen surface(kSmallestWindow, [](const Image&, std::string_view) {});
    Application(workspace, surface, options.window.allow_interop)
        .write_figure({options.target, options.figure});
    print_written(options.target, options.json);
}

}  // namespace

ViewSettings settings_from(const WindowFlags& flags,
                           const std::optional<Preferences>& preferences) {
    ViewSettings settings{.is_presenting = flags.presents};
    if (preferences) preferences->apply_to(settings);
    if (flags.view) settings.view = view_types()[*flags.view].id;
    if (flags.sort) settings.order = static_cast<Order>(*flags.sort);
    if (flags.range) settings.range = static_cast<RangeScope>(*flags.range);
    if (flags.theme) settings.theme = static_cast<Theme>(*flags.theme);
    return settings;
}

WindowOptions window_options_of(const WindowFlags& flags) {
    WindowOptions window{.scale = flags.scale};
    if (flags.size) window.size = {flags.size->width, flags.size->height};
    return window;
}

WindowChoices window_choices() {
    static const std::vector<std::string_view> views = view_ids();
    return {views,
            kSortNames,
            kRangeNames,
            kThemeNames,
            {Window::kSmallest.width, Window::kSmallest.height}};
}

ExitStatus run_window(Options options) {
    // A screenshot must not depend on who takes it.
    std::optional<Preferences> preferences;
    if (options.mode == Mode::Window) preferences.emplace(config_folder() / "settings.json");
    const ViewSettings settings = first_settings(options, preferences);
    if (const ViewType& view = find_view(settings.view);
        !view.stand_in.empty() && !options.model_was_given)
        options.launch.model = view.stand_in;
    Workspace workspace(options.launch, settings, view_flags_of(options));
    if (options.mode != Mode::Window) settle_unasked(workspace, options);
    if (preferences && preferences->complaint())
        workspace.document.post({preferences->complaint().value(), true});
    if (options.class_name)
        check_request(workspace.scene().model(), {.method = find_method("gradient"),
                                                  .class_index = workspace.selection.class_index});
    choose_device_aloud(options.launch);
    if (const std::optional<Notice>& notice = workspace.document.notice()) tell(notice->text);
    if (options.mode == Mode::Figure) {
        export_figure(workspace, options);
        return ExitStatus::Fine;
    }
    try {
        Window window(window_options_of(options.window));
        Application application(workspace, window, options.window.allow_interop);
        if (options.mode == Mode::Screenshot) {
            save_screenshot(application, options);
        } else if (options.mode == Mode::BenchWindow) {
            application.show();
            application.finish_work();
            print_latency(application, workspace.scene(), options);
        } else {
            const Reprieve reprieve(
                [&workspace](int signal) { return asks_in_window(workspace.safeguard, signal); });
            workspace.recents.keep_in(config_folder() / "recent.json");
            application.show();
            application.run(preferences.value());
        }
    } catch (const NoDisplay& error) {
        if (options.mode == Mode::Screenshot)
            throw MachineError(fmt::format("{}; --screenshot works under xvfb-run", error.what()));
        if (!options.print_without_display || options.mode == Mode::BenchWindow)
            throw MachineError(fmt::format("{}; {}", error.what(), kHeadlessModes));
        print_instead(workspace, error);
    }
    return ExitStatus::Fine;
}

}  // namespace convscope::app
