#pragma once

#include "app/widgets/cached_texture.hpp"
#include "app/widgets/ui.hpp"
#include "engine/render/pictures.hpp"

namespace convscope::app {

/// Captioned pictures, as large as they fit, in one row or two. `owner` holds the pictures; their
/// textures are made again when it changes.
void draw_picture_row(Ui& ui, Textures& textures, const Rect& area,
                      const std::shared_ptr<const void>& owner, std::span<const Picture> pictures);

}  // namespace convscope::app
