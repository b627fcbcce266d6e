#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/hosts/key_queue.hpp"
#include "app/hosts/window_options.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/files.hpp"
#include "engine/image/image.hpp"

namespace convscope::app {

class NoDisplay : public MachineError {
public:
    using MachineError::MachineError;
};

/// What has happened since the last call to Host::take_events.
struct WindowEvents {
    bool any = false;
    bool asks_to_close = false;
    std::vector<InputEvent> inputs;
    std::vector<Path> dropped;
};

/// Where frames go and events come from. Its OpenGL 3.3 context is current on the thread that made
/// it, and there can be one at a time.
class Host {
public:
    Host() = default;
    Host(const Host&) = delete;
    Host& operator=(const Host&) = delete;
    virtual ~Host() = default;

    /// Pixels for each point of the layout.
    virtual float scale() const = 0;
    virtual WindowSize pixels() const = 0;

    virtual void show() {}
    virtual void set_full_screen(bool /*is_full*/) {}
    virtual void set_title(const std::string& /*title*/) {}
    virtual void present() = 0;

    /// Sleeps until there is an event, for at most `seconds` if that is given.
    virtual WindowEvents take_events(std::optional<double> seconds) = 0;
    /// Ends that sleep, from any thread.
    virtual void wake() = 0;
    /// An event with only the modifiers that are held now.
    virtual InputEvent held_modifiers() const = 0;

    /// These throw a MachineError if there is no clipboard to be had.
    virtual void copy_text(const std::string& text) = 0;
    virtual void copy_picture(const Image& picture) = 0;

    // Dear ImGui's platform back end, for the current context.
    virtual void attach_imgui() = 0;
    virtual void detach_imgui() {}
    /// Tells it the size, the time and the cursor, in pixels. It has yet to see `earlier_events`.
    virtual void feed_imgui(int earlier_events) = 0;
};

}  // namespace convscope::app
