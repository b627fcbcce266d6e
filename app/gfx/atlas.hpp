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

    /// Does nothing if the atlas already holds this snapshot. Of volumes it holds only the slices
    /// at `depth`, from 0 to 1, as [channel][height][width].
    void show(const std::shared_ptr<const Snapshot>& snapshot, float depth = 0.5F);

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
    /// Each tensor's offset and count, in floats.
    using Extents = std::vector<std::pair<std::int64_t, std::int64_t>>;

    void lay_out(const Extents& extents);
    void show_slices(const Snapshot& snapshot, bool is_new_plan);
    void choose_uploader(DeviceKind device);
    void copy_through_host(std::string why);

    bool allow_interop_;
    int page_rows_;
    std::shared_ptr<const Snapshot> shown_;
    float depth_ = 0;
    std::vector<std::optional<Place>> places_;
    std::vector<AtlasPage> pages_;
    std::unique_ptr<Uploader> uploader_;  // After the pages, which it refers to.
    std::string why_copied_;
};

}  // namespace convscope::app
