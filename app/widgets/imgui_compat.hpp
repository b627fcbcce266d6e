// The differences between Dear ImGui 1.86 (Debian 12) and 1.92.
#pragma once

#include <cstdint>

#include <imgui.h>
#include <imgui_internal.h>

namespace convscope::app::compat {

/// Before 1.87 ImGui samples keys once a frame, and misses a press that is shorter than that.
constexpr bool kSeesEveryKey = IMGUI_VERSION_NUM >= 18700;

/// Since 1.87 ImGui spreads a burst of input over several frames, which must all be drawn.
inline bool has_queued_input() {
#if IMGUI_VERSION_NUM >= 18700
    return !ImGui::GetCurrentContext()->InputEventsQueue.empty();
#else
    return false;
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
