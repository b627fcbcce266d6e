// The window of convscope.show. Python puts models and inputs in a folder of ours, and names them.
#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "app/hosts/offscreen.hpp"
#include "app/hosts/window.hpp"
#include "app/python_link.hpp"
#include "app/shell/application.hpp"
#include "app/views/registry.hpp"
#include "app/window_mode.hpp"
#include "engine/base/assets.hpp"
#include "engine/base/temporary_folder.hpp"

namespace convscope::app {
namespace {

using Message = PythonLink::Message;

template <class Value>
std::optional<Value> field_in(const Message& message, const char* key) {
    return message.contains(key) ? std::optional(message[key].get<Value>()) : std::nullopt;
}

std::vector<Path> inputs_named_in(const Message& message) {
    const auto names = message.value("inputs", std::vector<std::string>{});
    return {names.begin(), names.end()};
}

/// From one of jupyter_rfb's events.
std::optional<BrowserEvent> browser_event_in(const Message& message) try {
    using enum BrowserEvent::Kind;
    static const std::map<std::string, BrowserEvent::Kind> kinds{
        {"pointer_move", Move},  {"pointer_leave", Leave}, {"pointer_down", Press},
        {"pointer_up", Release}, {"wheel", Wheel},         {"key_down", Key},
        {"key_up", Modifiers},   {"resize", Resize}};
    const auto kind = kinds.find(message.value("type", ""));
    if (kind == kinds.end()) return std::nullopt;
    const auto modifiers = message.value("modifiers", std::vector<std::string>{});
    const auto holds = [&](const char* name) { return std::ranges::count(modifiers, name) > 0; };
    const auto along = [&](const char* wheel, const char* size, const char* place) {
        return message.value(wheel, message.value(size, message.value(place, 0.0F)));
    };
    return BrowserEvent{.kind = kind->second,
                        .x = along("dx", "width", "x"),
                        .y = along("dy", "height", "y"),
                        .ratio = std::clamp(message.value("ratio", 1.0F), 0.25F, 8.0F),
                        .button = message.value("button", 1) - 1,
                        .key = message.value("key", ""),
                        // A Mac's user presses Command.
                        .has_control = holds("Control") || holds("Meta"),
                        .has_shift = holds("Shift")};
} catch (const Message::exception&) {
    return std::nullopt;
}

void show_more(Workspace& workspace, const Message& message) try {
    const auto model = message.at("model").get<std::string>();
    if (model == workspace.scene().model().name && !workspace.document.is_waiting()) {
        workspace.document.run_again();
    } else {
        workspace.document.use_model(model);
    }
    if (const std::vector<Path> inputs = inputs_named_in(message); !inputs.empty())
        workspace.open(inputs);
    const auto layer = field_in<std::string>(message, "layer");
    const auto channel = field_in<int>(message, "channel");
    const auto view = field_in<std::string>(message, "view");
    if (layer || channel || view) workspace.wait();
    if (layer || channel) workspace.selection.select_by_name(layer, channel);
    if (view) workspace.open_view(find_view(*view));
} catch (const InputError& error) {
    workspace.document.report(error);
}

/// What Python is told of the window, with a screenshot.
Message state_of(const Workspace& workspace, const Application& application) {
    const Scene& scene = workspace.scene();
    const std::optional<Notice>& notice = workspace.document.notice();
    Message controls = Message::object();
    for (const auto& [id, rect] : application.landmarks())
        controls[id] = {rect.left, rect.top, rect.width, rect.height};
    return {{"type", "screenshot"},
            {"layer", scene.label(workspace.selection.layer())},
            {"channel", workspace.selection.channel()},
            {"view", workspace.settings.view},
            {"top", scene.top.empty() ? Message() : Message(scene.top[0].index)},
            {"device", device_key(scene.device())},
            {"interop", application.atlas().uses_interop()},
            {"notice", notice ? Message(notice->text) : Message()},
            {"controls", controls}};
}

/// Ends the link's calls before the host that they reach has gone.
class Listening {
public:
    Listening(PythonLink& link, Host& host) : link_(link) {
        const auto forward = [offscreen = dynamic_cast<Offscreen*>(&host)](const Message& message) {
            const std::optional<BrowserEvent> event = browser_event_in(message);
            if (event && offscreen != nullptr) offscreen->post(*event);
            return event.has_value();
        };
        link.listen(forward, [&host] { host.wake(); });
    }
    Listening(const Listening&) = delete;
    Listening& operator=(const Listening&) = delete;
    ~Listening() { link_.listen(nullptr, nullptr); }

private:
    PythonLink& link_;
};

std::unique_ptr<Host> host_for(const WindowFlags& flags) {
    const WindowOptions options = window_options_of(flags);
    if (flags.python_host == "desktop") return std::make_unique<Window>(options);
    return std::make_unique<Offscreen>(
        options.size.value_or(kSmallestWindow), [](const Image& frame, std::string_view cursor) {
            PythonLink::send({{"type", "frame"}, {"cursor", cursor}}, frame);
        });
}

}  // namespace

ExitStatus run_for_python(Options options) {
    const TemporaryFolder folder;
    PythonLink link;
    const std::unique_ptr<Host> host = host_for(options.window);
    // Xlib calls exit when the display goes.
    static_cast<void>(std::atexit(remove_temporary_folders));
    PythonLink::send({{"type", "folder"}, {"path", folder.path().string()}});
    const Message first = link.wait_for_one();
    if (first["type"] != "show") return ExitStatus::Fine;

    options.launch.model = first.at("model");
    options.launch.inputs = inputs_named_in(first);
    Preferences preferences(config_folder() / "settings.json");
    ViewSettings settings = settings_from(options.window, preferences);
    if (const auto view = field_in<std::string>(first, "view")) settings.view = find_view(*view).id;
    Workspace workspace(options.launch, settings,
                        {.layer = field_in<std::string>(first, "layer"),
                         .channel = field_in<int>(first, "channel")});
    workspace.recents.keep_in(config_folder() / "recent.json");
    Application application(workspace, *host, options.window.allow_interop);
    const Listening listening(link, *host);
    application.show();
    PythonLink::send({{"type", "ready"}});
    application.run(preferences, [&] {
        // More may come while one is dealt with, and that may use up the call that woke the host.
        for (std::vector<Message> messages; !(messages = link.take()).empty();) {
            for (const Message& message : messages) {
                const std::string type = message.value("type", "");
                if (type == "show") show_more(workspace, message);
                if (type == "screenshot") {
                    const Image picture = application.finished_picture();
                    PythonLink::send(state_of(workspace, application), picture);
                }
                if (type == "close") workspace.safeguard.quit();
                // Nobody is left to see it, or to answer a question.
                if (type == "gone" && options.window.python_host != "desktop")
                    workspace.safeguard.quit_unasked();
                application.invalidate();
            }
        }
    });
    return ExitStatus::Fine;
}

}  // namespace convscope::app
