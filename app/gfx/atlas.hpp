#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/gfx/uploader.hpp"

namespace convscope::app {

/// Every tensor of a snapshot as raw floats in textures. A page is a stretch of the arena just as
/// it lies in memory, so filling it is one copy, and no tensor is split between pages.
class Atlas {
public:
    struct Place {
        GLuint texture = 0;
        int first = 0;  ///< The index of the tensor's first value within the page.
    };

    /// A tensor longer than `page_rows` gets a larger page to itself.
    explicit Atlas(bool allow_interop, int page_rows = 4096);

    /// Does nothing if the atlas already holds this snapshot.
    void show(const std::shared_ptr<const Snapshot>& snapshot);

    /// None for a tensor too large for any texture.
    std::optional<Place> place_of(TensorId tensor) const { return places_[tensor]; }
    std::span<const AtlasPage> pages() const { return pages_; }

    bool uses_interop() const { return why_copied_.empty(); }
    const std::string& why_copied() const { return why_copied_; }
    /// With interop, has the GPU turn from CUDA to the drawing sent so far, while the rest is being
    /// sent. A software renderer would only take more memory for it.
    void start_gpu() const {
        if (uses_interop()) glFlush();
    }

private:
    void lay_out(const Plan& plan);
    void choose_uploader(DeviceKind device);
    void copy_through_host(std::string why);

    bool allow_interop_;
    int page_rows_;
    std::shared_ptr<const Snapshot> shown_;
    std::vector<std::optional<Place>> places_;
    std::vector<AtlasPage> pages_;
    std::unique_ptr<Uploader> uploader_;  // After the pages, which it refers to.
    std::string why_copied_;
};

}  // namespace convscope::app
