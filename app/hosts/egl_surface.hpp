#pragma once

#include "app/hosts/window_options.hpp"

namespace convscope::app {

/// An OpenGL 3.3 context that needs no display, current on the creating thread. It is on CUDA's GPU
/// if the driver offers that, and otherwise on any other, or in software.
class EglSurface {
public:
    /// Throws NoDisplay if there is none.
    explicit EglSurface(WindowSize size);
    EglSurface(const EglSurface&) = delete;
    EglSurface& operator=(const EglSurface&) = delete;
    ~EglSurface();

    WindowSize size() const { return size_; }
    /// Keeps the size that it has, if it cannot have that one.
    bool resize(WindowSize size);

private:
    bool start_on(void* device, WindowSize size);

    void* display_ = nullptr;
    void* config_ = nullptr;
    void* context_ = nullptr;
    void* surface_ = nullptr;
    WindowSize size_;
};

}  // namespace convscope::app
