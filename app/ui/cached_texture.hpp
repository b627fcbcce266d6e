#pragma once

#include <memory>
#include <tuple>

#include "app/gfx/gl_objects.hpp"

namespace convscope::app {

/// A picture that is made again only when what it was made from changes.
class CachedTexture {
public:
    using Details = std::tuple<int, int, int>;

    /// `source` is not kept alive.
    template <class MakeImage>
    GLuint get(const std::shared_ptr<const void>& source, Details details, Sampling sampling,
               MakeImage make_image) {
        if (source_.lock() != source || details_ != details) {
            texture_ = make_picture_texture(make_image(), sampling);
            source_ = source;
            details_ = details;
        }
        return texture_.id();
    }

private:
    std::weak_ptr<const void> source_;
    Details details_;
    GlObject texture_;
};

}  // namespace convscope::app
