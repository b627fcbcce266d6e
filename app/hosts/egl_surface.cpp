#include "app/hosts/egl_surface.hpp"

#include <glad/gl.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>

#include "app/hosts/host.hpp"
#include "engine/base/on_demand.hpp"

namespace convscope::app {
namespace {

template <class Function>
Function egl_extension(const char* name) {
    return reinterpret_cast<Function>(eglGetProcAddress(name));
}

/// CUDA's first GPU comes first. Mesa lists its software renderer last.
std::vector<EGLDeviceEXT> egl_devices() {
    const auto list = egl_extension<PFNEGLQUERYDEVICESEXTPROC>("eglQueryDevicesEXT");
    const auto ask = egl_extension<PFNEGLQUERYDEVICEATTRIBEXTPROC>("eglQueryDeviceAttribEXT");
    std::vector<EGLDeviceEXT> devices(64);
    EGLint count = 0;
    if (!list || !ask) return {};
    list(static_cast<EGLint>(devices.size()), devices.data(), &count);
    devices.resize(count);
    std::ranges::stable_partition(devices, [&](EGLDeviceEXT device) {
        EGLAttrib index = -1;
        return ask(device, EGL_CUDA_DEVICE_NV, &index) == EGL_TRUE && index == 0;
    });
    return devices;
}

}  // namespace

EglSurface::EglSurface(WindowSize size) {
    const std::string need = "drawing with no display needs EGL with OpenGL 3.3";
    const std::string remedy = "; on Debian or Ubuntu, install libegl1 and libgl1-mesa-dri";
    if (const std::optional<std::string>& complaint = why_lacking(SystemLibrary::Egl))
        throw NoDisplay(need + " (" + *complaint + ")" + remedy);
    for (EGLDeviceEXT device : egl_devices()) {
        if (start_on(device, size)) return;
        eglTerminate(display_);
    }
    throw NoDisplay(need + remedy);
}

EglSurface::~EglSurface() {
    eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglTerminate(display_);
}

bool EglSurface::start_on(void* device, WindowSize size) {
    constexpr auto kConfig = std::to_array<EGLint>(
        {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_RED_SIZE, 8,
         EGL_GREEN_SIZE, 8, EGL_BLUE_SIZE, 8, EGL_NONE});
    constexpr auto kContext = std::to_array<EGLint>(
        {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3,
         EGL_CONTEXT_OPENGL_PROFILE_MASK, EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT, EGL_NONE});
    display_ = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, nullptr);
    surface_ = EGL_NO_SURFACE;
    std::vector<EGLConfig> configs(256);
    EGLint count = 0;
    if (eglInitialize(display_, nullptr, nullptr) == EGL_FALSE ||
        eglBindAPI(EGL_OPENGL_API) == EGL_FALSE)
        return false;
    eglChooseConfig(display_, kConfig.data(), configs.data(), static_cast<EGLint>(configs.size()),
                    &count);
    configs.resize(count);
    // Deeper colours are listed first.
    const auto plain = std::ranges::find_if(configs, [this](EGLConfig config) {
        EGLint bits = 0;
        eglGetConfigAttrib(display_, config, EGL_RED_SIZE, &bits);
        return bits == 8;
    });
    if (plain == configs.end()) return false;
    config_ = *plain;
    context_ = eglCreateContext(display_, config_, EGL_NO_CONTEXT, kContext.data());
    return context_ != EGL_NO_CONTEXT && resize(size) && gladLoadGL(eglGetProcAddress) != 0;
}

bool EglSurface::resize(WindowSize size) {
    const std::array<EGLint, 5> sides{EGL_WIDTH, size.width, EGL_HEIGHT, size.height, EGL_NONE};
    EGLSurface surface = eglCreatePbufferSurface(display_, config_, sides.data());
    if (surface == EGL_NO_SURFACE) return false;
    const bool is_current = eglMakeCurrent(display_, surface, surface, context_) == EGL_TRUE;
    if (is_current) {
        std::swap(surface, surface_);
        size_ = size;
    }
    if (surface != EGL_NO_SURFACE) eglDestroySurface(display_, surface);
    return is_current;
}

}  // namespace convscope::app
