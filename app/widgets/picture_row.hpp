#pragma once

#include "app/widgets/network/frame.hpp"
#include "engine/render/pictures.hpp"

namespace convscope::app {

/// Captioned pictures, as large as they fit, in one row or two.
class PictureRow {
public:
    /// `owner` holds the pictures; their textures are made again when it changes.
    void draw(Ui& ui, const Rect& area, const std::shared_ptr<const void>& owner,
              std::span<const Picture> pictures);

private:
    std::vector<CachedTexture> textures_;
};

}  // namespace convscope::app
