// The window and --screenshot
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/application.hpp"
#include "app/cli/console.hpp"
#include "app/cli/modes.hpp"
#include "app/panels/status_bar.hpp"
#include "engine/base/text.hpp"
#include "engine/image/codec.hpp"

namespace convscope::app {
namespace {

constexpr std::string_view kHeadlessModes =
    "--predict, --export, --verify, --evaluate, --explain and --bench need no display; see --help";

void save_screenshot(Application& application, const Options& options) {
    application.finish_work();
    const Image picture = application.capture();
    write_png(options.target, picture);
    const Atlas& atlas = application.atlas();
    if (options.json) {
        print_json({{"file", options.target.string()},
                    {"width", picture.width},
                    {"height", picture.height},
                    {"interop", atlas.uses_interop()}});
    } else {
        fmt::print("wrote {} ({}x{}; {})\n", printable(options.target.native()), picture.width,
                   picture.height, upload_status(atlas));
    }
}

void print_instead(const Scene& scene, const NoDisplay& why) {
    tell(fmt::format("{}, so the results are printed instead", why.what()));
    print_predictions(scene.input, scene.model(), scene.top);
    fmt::print("\n");
    print_timings(scene.snapshot->plan(), scene.snapshot->timings());
    tell(kHeadlessModes);
}

}  // namespace

ExitStatus run_window(const Options& options) {
    Workspace workspace(options.launch, options.window.settings);
    workspace.select_by_name(options.window.layer, options.window.channel);
    workspace.explain.method = options.question.method;
    workspace.explain.class_index = options.question.class_index;
    if (options.question.class_index)
        check_question(workspace.scene().model(),
                       {.method = Method::Gradient, .class_index = options.question.class_index});
    if (options.window.channel) workspace.explain.subject = Subject::Channel;
    choose_device_aloud(options.launch.device);
    if (const std::optional<Notice>& notice = workspace.session.notice()) tell(notice->text);
    try {
        Application application(workspace, options.window);
        if (options.mode == Mode::Screenshot) {
            save_screenshot(application, options);
        } else {
            application.show();
            application.run();
        }
    } catch (const NoDisplay& error) {
        if (options.mode == Mode::Screenshot)
            throw MachineError(fmt::format("{}; --screenshot works under xvfb-run", error.what()));
        if (!options.print_without_display)
            throw MachineError(fmt::format("{}; {}", error.what(), kHeadlessModes));
        print_instead(workspace.scene(), error);
    }
    return ExitStatus::Fine;
}

}  // namespace convscope::app
