#pragma once

#include <map>
#include <memory>
#include <string>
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
            const Image& image = make_image();
            // A new texture costs the driver far more than new pixels do.
            const Form form{image.width, image.height, sampling};
            if (form == form_) {
                if (staging_.id() == 0) staging_ = make_buffer();
                refill_picture_texture(texture_, staging_, image);
            } else {
                texture_ = make_picture_texture(image, sampling);
            }
            form_ = form;
            source_ = source;
            details_ = details;
        }
        return texture_.id();
    }

private:
    using Form = std::tuple<int, int, Sampling>;

    std::weak_ptr<const void> source_;
    Details details_;
    Form form_;
    GlObject texture_;
    GlObject staging_;
};

/// By any id. The window owns them, so that they go before its OpenGL context does.
using Textures = std::map<std::string, CachedTexture>;

}  // namespace convscope::app
