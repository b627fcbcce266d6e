// The two ways for a snapshot's values to reach the atlas's textures.
#pragma once

#include <memory>
#include <span>

#include "app/gfx/gl_objects.hpp"
#include "engine/runtime/snapshot.hpp"

namespace convscope::app {

/// A texture that holds consecutive rows of an arena.
struct AtlasPage {
    std::int64_t first_row = 0;
    int rows = 0;
    GlObject texture;

    /// From its own rows on the host.
    void fill(const float* values) const;
};

/// Fills one set of pages, which must outlive it. Belongs to the thread that owns the GL context.
class Uploader {
public:
    Uploader() = default;
    Uploader(const Uploader&) = delete;
    Uploader& operator=(const Uploader&) = delete;
    virtual ~Uploader() = default;

    /// The copy may still be under way, so the snapshot must live until the next call.
    virtual void upload(const Snapshot& snapshot) = 0;
};

std::unique_ptr<Uploader> make_host_uploader(std::span<const AtlasPage> pages);

/// For CUDA snapshots. Throws, saying why, if this GL context cannot share memory with CUDA.
std::unique_ptr<Uploader> make_interop_uploader(std::span<const AtlasPage> pages);

}  // namespace convscope::app
