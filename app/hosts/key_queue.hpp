#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace convscope::app {

/// A key that went down or repeated, a character, or a mouse button that went down or up.
struct InputEvent {
    enum class Kind : std::uint8_t { Key, Character, Press, Release };

    Kind kind = Kind::Key;
    int code = 0;      ///< GLFW's key or button, or the code point.
    std::string name;  ///< As in the command table. May be empty.
    bool has_control = false;
    bool has_shift = false;
};

/// What one frame is to see of the keyboard.
struct FrameKeys {
    std::vector<std::string> names;
    std::u32string typed;
    InputEvent key;  ///< The last that was not a character. Its code is zero if there was none.
};

/// Deals keys out to frames in the order in which they came. A field takes one key a frame, and
/// gets the focus only some frames after the click or key that gave it, so a burst has to wait.
class KeyQueue {
public:
    /// Is given each key that is not a field's. Returns whether it moved the focus.
    using Command = std::function<bool(const std::string& name)>;

    void add(std::span<const InputEvent> inputs);
    bool has_keys() const { return !waiting_.empty(); }
    /// Keeps the keys back for this frame and the next, as the focus may be moving.
    void pause() { frames_to_wait_ = kFramesForFocus; }

    FrameKeys take(bool is_typing, const Command& command);

private:
    static constexpr int kFramesForFocus = 2;

    std::deque<InputEvent> waiting_;
    int frames_to_wait_ = 0;
};

}  // namespace convscope::app
