#include "app/hosts/imgui_host.hpp"

#include <glad/gl.h>

#include <algorithm>
#include <utility>

#include <GLFW/glfw3.h>
#include <imgui_impl_opengl3.h>

#include "app/widgets/imgui_compat.hpp"

namespace convscope::app {

constexpr const char* kShaderVersion = "#version 330 core";

ImGuiHost::ImGuiHost(Host& host) : host_(host) {
    IMGUI_CHECKVERSION();
    ImGui::CreateContext();
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.ConfigInputTextCursorBlink = false;  // Blinking would need frames while nothing happens.
    scale_ = host.scale();
    fonts_.load(scale_);
    host.attach_imgui();
    ImGui_ImplOpenGL3_Init(kShaderVersion);
}

ImGuiHost::~ImGuiHost() {
    ImGui_ImplOpenGL3_Shutdown();
    host_.detach_imgui();
    ImGui::DestroyContext();
}

void ImGuiHost::use_scale(float scale) {
    if (std::exchange(scale_, scale) == scale && !fonts_.lacks_glyphs()) return;
#if CONVSCOPE_IMGUI_HAS_FONT_TEXTURE
    ImGui_ImplOpenGL3_NewFrame();  // Before the first frame there is no texture to replace.
    ImGui_ImplOpenGL3_DestroyFontsTexture();
    fonts_.load(scale);
    ImGui_ImplOpenGL3_CreateFontsTexture();
#else
    ImGui_ImplOpenGL3_Shutdown();
    fonts_.load(scale);
    ImGui_ImplOpenGL3_Init(kShaderVersion);
#endif
}

void ImGuiHost::add_presses(std::span<const InputEvent> inputs) {
    if (compat::kSeesEveryKey) return;
    std::ranges::copy_if(inputs, std::back_inserter(presses_), [](const InputEvent& input) {
        return input.kind == InputEvent::Kind::Press && input.code < ImGuiMouseButton_COUNT;
    });
}

bool ImGuiHost::has_queued_input() const {
    return !presses_.empty() || compat::queued_events() > 0;
}

/// For an ImGui that samples its input once a frame.
void ImGuiHost::give_input(const FrameKeys& keys, bool takes_press) {
    ImGuiIO& io = ImGui::GetIO();
    // The modifiers are as they were at the key or click, though they may have changed since.
    InputEvent input = keys.key.code == 0 && keys.typed.empty() ? host_.held_modifiers() : keys.key;
    if (takes_press && !presses_.empty()) {
        // Between two presses there must be a frame with the button up.
        const int button = presses_.front().code;
        io.MouseDown[button] = !was_down_[button];
        if (io.MouseDown[button]) {
            input = presses_.front();
            presses_.pop_front();
        }
    }
    std::ranges::copy(io.MouseDown, was_down_.begin());
    io.KeyCtrl = input.has_control;
    io.KeyShift = input.has_shift;
    compat::replace_keys(keys.key.code, keys.typed, GLFW_KEY_LEFT_SHIFT);
}

void ImGuiHost::begin_frame(const FrameKeys& keys, bool with_cursor, bool asks_window) {
    ImGui_ImplOpenGL3_NewFrame();
    // The next frame that asks makes up the time.
    ImGui::GetIO().DeltaTime = 1e-5F;
    if (asks_window) host_.feed_imgui(events_left_);
    if (!compat::kSeesEveryKey) give_input(keys, with_cursor && asks_window);
    ImGuiConfigFlags& flags = ImGui::GetIO().ConfigFlags;
    flags = with_cursor ? flags & ~ImGuiConfigFlags_NoMouse : flags | ImGuiConfigFlags_NoMouse;
    ImGui::NewFrame();
    events_left_ = compat::queued_events();
}

void ImGuiHost::clear(WindowSize pixels, Colour ground) {
    const ImVec4 colour = ImGui::ColorConvertU32ToFloat4(ground);
    glViewport(0, 0, pixels.width, pixels.height);
    glClearColor(colour.x, colour.y, colour.z, 1);
    glClear(GL_COLOR_BUFFER_BIT);
}

void ImGuiHost::render() {
    ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
}

}  // namespace convscope::app
