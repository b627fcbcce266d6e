#include "app/hosts/imgui_host.hpp"

#include <glad/gl.h>

#include <utility>

#include <imgui_impl_glfw.h>
#include <imgui_impl_opengl3.h>

namespace convscope::app {

constexpr const char* kShaderVersion = "#version 330 core";

ImGuiHost::ImGuiHost(const Window& window) {
    IMGUI_CHECKVERSION();
    ImGui::CreateContext();
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.ConfigInputTextCursorBlink = false;  // Blinking would need frames while nothing happens.
    scale_ = window.scale();
    faces_ = load_faces(scale_);
    ImGui_ImplGlfw_InitForOpenGL(window.handle(), true);
    ImGui_ImplOpenGL3_Init(kShaderVersion);
}

ImGuiHost::~ImGuiHost() {
    ImGui_ImplOpenGL3_Shutdown();
    ImGui_ImplGlfw_Shutdown();
    ImGui::DestroyContext();
}

void ImGuiHost::use_scale(float scale) {
    if (std::exchange(scale_, scale) == scale) return;
    // The fonts' texture must be made anew. Destroying only the device objects would not do: in
    // 1.86 the back end then writes to new buffers as if they had the old ones' sizes.
    ImGui_ImplOpenGL3_Shutdown();
    ImGui::GetIO().Fonts->Clear();
    faces_ = load_faces(scale);
    ImGui_ImplOpenGL3_Init(kShaderVersion);
}

void ImGuiHost::begin_frame(bool with_cursor, bool asks_window) {
    ImGui_ImplOpenGL3_NewFrame();
    // The next frame that asks makes up the time.
    ImGui::GetIO().DeltaTime = 1e-5F;
    if (asks_window) ImGui_ImplGlfw_NewFrame();
    ImGuiConfigFlags& flags = ImGui::GetIO().ConfigFlags;
    flags = with_cursor ? flags & ~ImGuiConfigFlags_NoMouse : flags | ImGuiConfigFlags_NoMouse;
    ImGui::NewFrame();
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
