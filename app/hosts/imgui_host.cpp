#include "app/hosts/imgui_host.hpp"

#include <glad/gl.h>

#include <algorithm>
#include <utility>

#include <GLFW/glfw3.h>
#include <imgui_impl_glfw.h>
#include <imgui_impl_opengl3.h>

#include "app/widgets/imgui_compat.hpp"

namespace convscope::app {

constexpr const char* kShaderVersion = "#version 330 core";

ImGuiHost::ImGuiHost(const Window& window) : window_(window.handle()) {
    IMGUI_CHECKVERSION();
    ImGui::CreateContext();
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.ConfigInputTextCursorBlink = false;  // Blinking would need frames while nothing happens.
    scale_ = window.scale();
    fonts_.load(scale_);
    ImGui_ImplGlfw_InitForOpenGL(window.handle(), true);
    ImGui_ImplOpenGL3_Init(kShaderVersion);
}

ImGuiHost::~ImGuiHost() {
    ImGui_ImplOpenGL3_Shutdown();
    ImGui_ImplGlfw_Shutdown();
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

void ImGuiHost::use_pixels() const {
    ImGuiIO& io = ImGui::GetIO();
    if (!Window::is_on_wayland()) return;
    WindowSize pixels;
    glfwGetFramebufferSize(window_, &pixels.width, &pixels.height);
    const WindowSize units{static_cast<int>(io.DisplaySize.x), static_cast<int>(io.DisplaySize.y)};
    compat::scale_cursor(pixels_per_unit(pixels, units), events_left_);
    io.DisplaySize = {static_cast<float>(pixels.width), static_cast<float>(pixels.height)};
    io.DisplayFramebufferScale = {1, 1};
}

/// For an ImGui that samples its input once a frame.
void ImGuiHost::give_input(const FrameKeys& keys, bool takes_press) {
    ImGuiIO& io = ImGui::GetIO();
    const auto is_held = [this](int left, int right) {
        return glfwGetKey(window_, left) == GLFW_PRESS || glfwGetKey(window_, right) == GLFW_PRESS;
    };
    // The modifiers are as they were at the key or click, though they may have changed since.
    InputEvent input = keys.key;
    if (input.code == 0 && keys.typed.empty()) {
        input.has_control = is_held(GLFW_KEY_LEFT_CONTROL, GLFW_KEY_RIGHT_CONTROL);
        input.has_shift = is_held(GLFW_KEY_LEFT_SHIFT, GLFW_KEY_RIGHT_SHIFT);
    }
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
    if (asks_window) {
        ImGui_ImplGlfw_NewFrame();
        use_pixels();
    }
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
