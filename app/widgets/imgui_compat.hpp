// The differences between Dear ImGui 1.86 (Debian 12) and 1.92.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include <imgui.h>
#include <imgui_internal.h>

namespace convscope::app::compat {

/// Before 1.87 ImGui samples keys once a frame, and misses a press that is shorter than that.
constexpr bool kSeesEveryKey = IMGUI_VERSION_NUM >= 18700;

/// Since 1.87 ImGui spreads a burst of input over several frames, which must all be drawn.
inline int queued_events() {
#if IMGUI_VERSION_NUM >= 18700
    return ImGui::GetCurrentContext()->InputEventsQueue.Size;
#else
    return 0;
#endif
}

/// Whether a text input has the keyboard.
inline bool is_typing() {
    const ImGuiContext& context = *ImGui::GetCurrentContext();
    return context.ActiveId != 0 && context.ActiveId == context.InputTextState.ID;
}

/// Before 1.87: has the next frame see this one key as newly pressed, or none if it is zero, and
/// these characters. The back end goes on tracking the modifiers, which are the keys from `kept`
/// on.
inline void replace_keys([[maybe_unused]] int key, [[maybe_unused]] std::span<const char32_t> typed,
                         [[maybe_unused]] int kept) {
#if IMGUI_VERSION_NUM < 18700
    ImGuiIO& io = ImGui::GetIO();
    std::fill_n(io.KeysDown, kept, false);
    io.KeysDown[key] = key != 0;
    io.KeysDownDuration[key] = -1;
    io.ClearInputCharacters();
    for (const char32_t character : typed) io.AddInputCharacter(character);
#endif
}

// The next three are for a host that has no ready-made back end.
inline void map_key([[maybe_unused]] ImGuiKey key, [[maybe_unused]] int code) {
#if IMGUI_VERSION_NUM < 18700
    ImGui::GetIO().KeyMap[key] = code;
#endif
}

inline void give_mouse(ImVec2 place, std::span<const bool> buttons, ImVec2 wheel) {
    ImGuiIO& io = ImGui::GetIO();
#if IMGUI_VERSION_NUM >= 18700
    io.AddMousePosEvent(place.x, place.y);
    for (int i = 0; i < std::ssize(buttons); ++i) io.AddMouseButtonEvent(i, buttons[i]);
    io.AddMouseWheelEvent(wheel.x, wheel.y);
#else
    io.MousePos = place;
    std::ranges::copy(buttons, io.MouseDown);
    io.MouseWheelH += wheel.x;
    io.MouseWheel += wheel.y;
#endif
}

/// Before 1.87 `replace_keys` does this.
inline void give_keys([[maybe_unused]] std::span<const ImGuiKey> pressed,
                      [[maybe_unused]] std::u32string_view typed, [[maybe_unused]] bool has_control,
                      [[maybe_unused]] bool has_shift) {
#if IMGUI_VERSION_NUM >= 18700
    ImGuiIO& io = ImGui::GetIO();
#if IMGUI_VERSION_NUM >= 18900
    io.AddKeyEvent(ImGuiMod_Ctrl, has_control);
    io.AddKeyEvent(ImGuiMod_Shift, has_shift);
#else
    io.AddKeyEvent(ImGuiKey_ModCtrl, has_control);
    io.AddKeyEvent(ImGuiKey_ModShift, has_shift);
#endif
    for (const char32_t character : typed) io.AddInputCharacter(character);
    for (const ImGuiKey key : pressed) {
        io.AddKeyEvent(key, true);
        io.AddKeyEvent(key, false);
    }
#endif
}

/// Multiplies the cursor's positions that the back end has just given. Since 1.87 they are events,
/// of which the first `earlier` are left from the last frame.
inline void scale_cursor(float factor, [[maybe_unused]] int earlier) {
    const auto scale = [factor](float& x, float& y) {
        if (x == -FLT_MAX) return;
        x *= factor;
        y *= factor;
    };
#if IMGUI_VERSION_NUM >= 18700
    ImVector<ImGuiInputEvent>& events = ImGui::GetCurrentContext()->InputEventsQueue;
    for (int i = earlier; i < events.Size; ++i) {
        if (events[i].Type == ImGuiInputEventType_MousePos)
            scale(events[i].MousePos.PosX, events[i].MousePos.PosY);
    }
#else
    scale(ImGui::GetIO().MousePos.x, ImGui::GetIO().MousePos.y);
#endif
}

/// Since 1.92 the back end keeps the fonts' texture up to date by itself.
#define CONVSCOPE_IMGUI_HAS_FONT_TEXTURE (IMGUI_VERSION_NUM < 19200)

inline void push_font(ImFont* font, [[maybe_unused]] float size) {
#if IMGUI_VERSION_NUM >= 19200
    ImGui::PushFont(font, size);
#else
    ImGui::PushFont(font);
#endif
}

/// Adds a font whose bytes outlive the atlas. Before 1.92 ImGui would copy them, for each size, and
/// a Chinese font has 20 MB.
inline ImFont* add_borrowed_font(ImFontConfig config) {
    ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
#if IMGUI_VERSION_NUM >= 19200
    config.FontDataOwnedByAtlas = false;
    return atlas.AddFont(&config);
#else
    config.FontDataOwnedByAtlas = true;
    ImFont* font = atlas.AddFont(&config);
    atlas.ConfigData.back().FontDataOwnedByAtlas = false;
    return font;
#endif
}

inline bool has_glyph(ImFont& font, ImWchar character) {
#if IMGUI_VERSION_NUM >= 19200
    return font.IsGlyphInFont(character);
#else
    return font.FindGlyphNoFallback(character) != nullptr;
#endif
}

/// A text box wraps by itself since 1.92.3. Before 1.87 the next two functions let us wrap it.
#if IMGUI_VERSION_NUM >= 19230
constexpr ImGuiInputTextFlags kWordWrap = ImGuiInputTextFlags_WordWrap;
#else
constexpr ImGuiInputTextFlags kWordWrap = 0;
#endif
constexpr bool kCanUnwrap = IMGUI_VERSION_NUM < 18700;

/// Whether this frame's keys may change or copy a text input's text, and not just move its cursor.
inline bool keys_touch_text() {
#if IMGUI_VERSION_NUM < 18700
    const auto is_pressed = [](ImGuiKey key) { return ImGui::IsKeyPressedMap(key); };
    return !ImGui::GetIO().InputQueueCharacters.empty() ||
           std::ranges::any_of(
               std::initializer_list<ImGuiKey>{ImGuiKey_Backspace, ImGuiKey_Delete, ImGuiKey_Insert,
                                               ImGuiKey_Enter, ImGuiKey_KeyPadEnter, ImGuiKey_C,
                                               ImGuiKey_V, ImGuiKey_X, ImGuiKey_Y, ImGuiKey_Z},
               is_pressed);
#else
    return false;
#endif
}

/// Takes a line break out of the active text input, unseen by its undo. `place` counts characters.
inline void remove_break([[maybe_unused]] int place) {
#if IMGUI_VERSION_NUM < 18700
    ImGuiInputTextState& state = ImGui::GetCurrentContext()->InputTextState;
    if (place >= state.CurLenW || state.TextW[place] != '\n') return;
    ImWchar* text = state.TextW.Data;
    std::copy(text + place + 1, text + state.CurLenW + 1, text + place);
    --state.CurLenW;
    --state.CurLenA;
    for (int* at : {&state.Stb.cursor, &state.Stb.select_start, &state.Stb.select_end})
        *at -= *at > place ? 1 : 0;
#endif
}

/// A pointer before 1.91.4, and an integer since; only a C cast makes either.
inline ImTextureID texture_id(unsigned texture) {
    return (ImTextureID)std::uintptr_t{texture};  // NOLINT(performance-no-int-to-ptr,*-cast)
}

inline void reset_render_state(ImDrawList& list) {
#if IMGUI_VERSION_NUM >= 19280
    list.AddCallback(ImGui::GetPlatformIO().DrawCallback_ResetRenderState, nullptr);
#else
    list.AddCallback(ImDrawCallback_ResetRenderState,
                     nullptr);  // NOLINT(performance-no-int-to-ptr)
#endif
}

inline void add_outline(ImDrawList& list, ImVec2 min, ImVec2 max, ImU32 colour, float rounding,
                        float thickness) {
#if IMGUI_VERSION_NUM >= 19280
    list.AddRect(min, max, colour, rounding, thickness);
#else
    list.AddRect(min, max, colour, rounding, 0, thickness);
#endif
}

}  // namespace convscope::app::compat
