#include "app/hosts/key_events.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include <GLFW/glfw3.h>

namespace convscope::app {
namespace {

std::string capital(unsigned character) {
    return {static_cast<char>(std::toupper(static_cast<int>(character)))};
}

std::optional<std::string> key_name(int key, const char* printed, int modifiers) {
    static const std::map<int, std::string> named{
        {GLFW_KEY_LEFT, "Left"},      {GLFW_KEY_RIGHT, "Right"},
        {GLFW_KEY_UP, "Up"},          {GLFW_KEY_DOWN, "Down"},
        {GLFW_KEY_PAGE_UP, "PageUp"}, {GLFW_KEY_PAGE_DOWN, "PageDown"},
        {GLFW_KEY_ESCAPE, "Escape"},  {GLFW_KEY_ENTER, "Enter"},
        {GLFW_KEY_KP_ENTER, "Enter"}, {GLFW_KEY_F1, "F1"},
        {GLFW_KEY_F2, "F2"},          {GLFW_KEY_F3, "F3"},
        {GLFW_KEY_F4, "F4"},          {GLFW_KEY_F5, "F5"},
        {GLFW_KEY_F11, "F11"},        {GLFW_KEY_TAB, "Tab"},
        {GLFW_KEY_DELETE, "Delete"},  {GLFW_KEY_BACKSPACE, "Backspace"},
        {GLFW_KEY_HOME, "Home"},      {GLFW_KEY_END, "End"},
        {GLFW_KEY_INSERT, "Insert"}};
    const bool has_control = (modifiers & GLFW_MOD_CONTROL) != 0;
    const std::string prefix = std::string(has_control ? "Ctrl+" : "") +
                               ((modifiers & GLFW_MOD_SHIFT) != 0 ? "Shift+" : "");
    if (const auto found = named.find(key); found != named.end()) return prefix + found->second;
    if (!has_control || printed == nullptr) return std::nullopt;
    // On a layout with no Latin letters, shortcuts go by the key's place.
    const auto first_byte = static_cast<unsigned char>(printed[0]);
    return prefix + capital(first_byte < 128 ? first_byte : key);
}

InputEvent event_of(InputEvent::Kind kind, int code, std::string name, int modifiers) {
    return {kind, code, std::move(name), (modifiers & GLFW_MOD_CONTROL) != 0,
            (modifiers & GLFW_MOD_SHIFT) != 0};
}

}  // namespace

// A field's shortcuts go by the letter, as the commands' do.
std::optional<InputEvent> key_event(int key, const char* printed, int modifiers) {
    const std::optional<std::string> name = key_name(key, printed, modifiers);
    if (!name) return std::nullopt;
    if (name == "Ctrl+Shift+Z")
        return event_of(InputEvent::Kind::Key, GLFW_KEY_Y, *name, GLFW_MOD_CONTROL);
    const bool is_letter = name->back() >= 'A' && name->back() <= 'Z';
    return event_of(InputEvent::Kind::Key, is_letter ? name->back() : std::max(key, 0), *name,
                    modifiers);
}

InputEvent character_event(unsigned character) {
    return {InputEvent::Kind::Character, static_cast<int>(character),
            character < 128 ? capital(character) : ""};
}

InputEvent button_event(int button, bool is_down, int modifiers) {
    return event_of(is_down ? InputEvent::Kind::Press : InputEvent::Kind::Release, button, {},
                    modifiers);
}

}  // namespace convscope::app
