#include "app/hosts/offscreen.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <thread>
#include <utility>

#include <GLFW/glfw3.h>

#include "app/gfx/gl_objects.hpp"
#include "app/hosts/key_events.hpp"
#include "app/hosts/scaling.hpp"
#include "app/widgets/imgui_compat.hpp"
#include "engine/base/text.hpp"

namespace convscope::app {
namespace {

struct BrowserKey {
    int code;
    ImGuiKey for_fields;
};

/// The keys that do not type. Function keys are of no use to a field.
const std::map<std::string, BrowserKey>& browser_keys() {
    static const std::map<std::string, BrowserKey> keys{
        {"ArrowLeft", {GLFW_KEY_LEFT, ImGuiKey_LeftArrow}},
        {"ArrowRight", {GLFW_KEY_RIGHT, ImGuiKey_RightArrow}},
        {"ArrowUp", {GLFW_KEY_UP, ImGuiKey_UpArrow}},
        {"ArrowDown", {GLFW_KEY_DOWN, ImGuiKey_DownArrow}},
        {"PageUp", {GLFW_KEY_PAGE_UP, ImGuiKey_PageUp}},
        {"PageDown", {GLFW_KEY_PAGE_DOWN, ImGuiKey_PageDown}},
        {"Home", {GLFW_KEY_HOME, ImGuiKey_Home}},
        {"End", {GLFW_KEY_END, ImGuiKey_End}},
        {"Insert", {GLFW_KEY_INSERT, ImGuiKey_Insert}},
        {"Delete", {GLFW_KEY_DELETE, ImGuiKey_Delete}},
        {"Backspace", {GLFW_KEY_BACKSPACE, ImGuiKey_Backspace}},
        {"Tab", {GLFW_KEY_TAB, ImGuiKey_Tab}},
        {"Enter", {GLFW_KEY_ENTER, ImGuiKey_Enter}},
        {"Escape", {GLFW_KEY_ESCAPE, ImGuiKey_Escape}},
        {"Ctrl+A", {GLFW_KEY_A, ImGuiKey_A}},
        {"Ctrl+C", {GLFW_KEY_C, ImGuiKey_C}},
        {"Ctrl+V", {GLFW_KEY_V, ImGuiKey_V}},
        {"Ctrl+X", {GLFW_KEY_X, ImGuiKey_X}},
        {"Ctrl+Y", {GLFW_KEY_Y, ImGuiKey_Y}},
        {"Ctrl+Z", {GLFW_KEY_Z, ImGuiKey_Z}}};
    return keys;
}

std::optional<InputEvent> input_for(const std::string& key, int modifiers) {
    unsigned character = 0;
    const int bytes = ImTextCharFromUtf8(&character, key.data(), key.data() + key.size());
    if (!key.empty() && bytes == std::ssize(key)) {
        if ((modifiers & GLFW_MOD_CONTROL) == 0) return character_event(character);
        return character < 128 ? key_event(0, key.c_str(), modifiers) : std::nullopt;
    }
    if (const auto found = browser_keys().find(key); found != browser_keys().end())
        return key_event(found->second.code, nullptr, modifiers);
    const auto number = key.starts_with('F') ? parse_integer(key.substr(1)) : std::nullopt;
    if (!number || *number < 1 || *number > 12) return std::nullopt;
    return key_event(GLFW_KEY_F1 + static_cast<int>(*number) - 1, nullptr, modifiers);
}

std::string_view css_cursor(ImGuiMouseCursor cursor) {
    switch (cursor) {
        case ImGuiMouseCursor_TextInput: return "text";
        case ImGuiMouseCursor_ResizeEW: return "ew-resize";
        case ImGuiMouseCursor_ResizeNS: return "ns-resize";
        case ImGuiMouseCursor_Hand: return "pointer";
        default: return "default";
    }
}

[[noreturn]] void refuse_clipboard() {
    throw MachineError("a window in a notebook cannot reach the browser's clipboard");
}

}  // namespace

Offscreen::Offscreen(WindowSize size, Sink sink) : surface_(size), sink_(std::move(sink)) {}

void Offscreen::post(BrowserEvent event) {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(event));
    arrival_.notify_one();
}

void Offscreen::wake() {
    const std::scoped_lock lock(mutex_);
    is_woken_ = true;
    arrival_.notify_one();
}

float Offscreen::scale() const {
    // Loading the fonts at every pixel of a drag would stutter.
    constexpr float kNotch = 1.0F / 32;
    const float room = std::min(1.0F * pixels().width / kSmallestWindow.width,
                                1.0F * pixels().height / kSmallestWindow.height);
    return std::max(std::min(ratio_, std::floor(room / kNotch) * kNotch), 0.25F);
}

void Offscreen::present() {
    // No monitor paces the frames.
    constexpr std::chrono::milliseconds kShortestFrame{25};
    Image frame = read_pixels(pixels().width, pixels().height);
    const std::string_view cursor = css_cursor(ImGui::GetMouseCursor());
    if (frame != sent_ || cursor != sent_cursor_) sink_(frame, cursor);
    sent_ = std::move(frame);
    sent_cursor_ = cursor;
    std::this_thread::sleep_until(presented_at_ + kShortestFrame);
    presented_at_ = Clock::now();
}

/// Events come in bursts. A button's gets a frame to itself, so that it acts where the pointer was.
std::vector<BrowserEvent> Offscreen::next_batch(std::optional<double> seconds) {
    std::unique_lock lock(mutex_);
    const auto has_news = [this] { return is_woken_ || !waiting_.empty(); };
    if (seconds) {
        arrival_.wait_for(lock, std::chrono::duration<double>(*seconds), has_news);
    } else {
        arrival_.wait(lock, has_news);
    }
    is_woken_ = false;
    auto end = std::ranges::find_if(waiting_, [](const BrowserEvent& event) {
        return event.kind == BrowserEvent::Kind::Press || event.kind == BrowserEvent::Kind::Release;
    });
    if (end == waiting_.begin() && !waiting_.empty()) ++end;
    std::vector batch(waiting_.begin(), end);
    waiting_.erase(waiting_.begin(), end);
    return batch;
}

WindowEvents Offscreen::take_events(std::optional<double> seconds) {
    WindowEvents events;
    for (const BrowserEvent& event : next_batch(seconds)) apply(event, events);
    return events;
}

void Offscreen::apply(const BrowserEvent& event, WindowEvents& events) {
    using enum BrowserEvent::Kind;
    constexpr float kPixelsInNotch = 100;
    constexpr float kLongestSide = 8192;
    const int modifiers =
        (event.has_control ? GLFW_MOD_CONTROL : 0) | (event.has_shift ? GLFW_MOD_SHIFT : 0);
    const auto side = [&](float css) {
        return static_cast<int>(std::lround(std::clamp(css * event.ratio, 1.0F, kLongestSide)));
    };
    events.any = true;
    modifiers_ = {.has_control = event.has_control, .has_shift = event.has_shift};
    switch (event.kind) {
        case Press:
        case Release:
            if (event.button < 0 || event.button >= std::ssize(buttons_)) break;
            buttons_[event.button] = event.kind == Press;
            events.inputs.push_back(button_event(event.button, event.kind == Press, modifiers));
            [[fallthrough]];
        case Move: pointer_ = {event.x * ratio_, event.y * ratio_}; break;
        case Leave: pointer_.reset(); break;
        case Wheel:
            wheel_[0] -= event.x * ratio_ / kPixelsInNotch;
            wheel_[1] -= event.y * ratio_ / kPixelsInNotch;
            break;
        case Key:
            if (const std::optional<InputEvent> input = input_for(event.key, modifiers)) {
                events.inputs.push_back(*input);
                if (input->kind == InputEvent::Kind::Key) keys_.push_back(input->code);
                if (input->kind == InputEvent::Kind::Character)
                    typed_ += static_cast<char32_t>(input->code);
            }
            break;
        case Modifiers: break;
        case Resize:
            if (surface_.resize({side(event.x), side(event.y)})) ratio_ = event.ratio;
            break;
    }
}

void Offscreen::copy_text(const std::string& /*text*/) {
    refuse_clipboard();
}

void Offscreen::copy_picture(const Image& /*picture*/) {
    refuse_clipboard();
}

void Offscreen::attach_imgui() {
    for (const auto& [name, key] : browser_keys()) compat::map_key(key.for_fields, key.code);
}

void Offscreen::feed_imgui(int /*earlier_events*/) {
    ImGuiIO& io = ImGui::GetIO();
    const Clock::time_point now = Clock::now();
    io.DeltaTime =
        std::max(std::chrono::duration<float>(now - std::exchange(fed_at_, now)).count(), 1e-5F);
    io.DisplaySize = {static_cast<float>(pixels().width), static_cast<float>(pixels().height)};
    const auto [x, y] = pointer_.value_or(std::array{-FLT_MAX, -FLT_MAX});
    compat::give_mouse({x, y}, buttons_, {wheel_[0], wheel_[1]});
    wheel_ = {};
    std::vector<ImGuiKey> pressed;
    for (const int code : std::exchange(keys_, {})) {
        for (const auto& [name, key] : browser_keys()) {
            if (key.code == code) pressed.push_back(key.for_fields);
        }
    }
    compat::give_keys(pressed, std::exchange(typed_, {}), modifiers_.has_control,
                      modifiers_.has_shift);
}

}  // namespace convscope::app
