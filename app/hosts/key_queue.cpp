#include "app/hosts/key_queue.hpp"

#include <utility>

#include "app/widgets/imgui_compat.hpp"

namespace convscope::app {
namespace {

bool is_of_mouse(const InputEvent& input) {
    return input.kind == InputEvent::Kind::Press || input.kind == InputEvent::Kind::Release;
}

bool may_leave_field(const std::string& name) {
    return name == "Enter" || name == "Escape" || name.ends_with("Tab");
}

}  // namespace

void KeyQueue::add(std::span<const InputEvent> inputs) {
    waiting_.insert(waiting_.end(), inputs.begin(), inputs.end());
}

FrameKeys KeyQueue::take(bool is_typing, const Command& command) {
    // A later ImGui has a queue of its own, which ours must not fall behind.
    constexpr bool kPaces = !compat::kSeesEveryKey;
    FrameKeys keys;
    bool waits = kPaces && frames_to_wait_ > 0;
    if (waits) --frames_to_wait_;
    for (; !waiting_.empty(); waiting_.pop_front()) {
        const InputEvent& input = waiting_.front();
        if (is_of_mouse(input)) {
            pause();
            waits = kPaces;
            continue;
        }
        const bool is_key = input.kind == InputEvent::Kind::Key;
        if (waits || (kPaces && is_typing && is_key && !keys.typed.empty())) break;
        if (is_key) keys.key = input;
        if (!is_key) keys.typed += static_cast<char32_t>(input.code);
        if (!input.name.empty()) keys.names.push_back(input.name);
        const bool moves_focus = (!is_typing && !input.name.empty() && command(input.name)) ||
                                 may_leave_field(input.name);
        if (moves_focus) pause();
        waits = kPaces && (moves_focus || (is_typing && is_key));
    }
    return keys;
}

}  // namespace convscope::app
