// Move-only owners for OpenGL's objects.
#pragma once

#include <glad/gl.h>

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

#include "engine/image/image.hpp"

namespace convscope::app {

class GlObject {
public:
    using Deleter = void (*)(GLuint);

    GlObject() = default;
    GlObject(GLuint id, Deleter deleter) : id_(id), deleter_(deleter) {}
    GlObject(GlObject&& other) noexcept { *this = std::move(other); }
    GlObject& operator=(GlObject&& other) noexcept {
        std::swap(id_, other.id_);
        std::swap(deleter_, other.deleter_);
        return *this;
    }
    ~GlObject() {
        if (id_ != 0) deleter_(id_);
    }

    GLuint id() const { return id_; }

private:
    GLuint id_ = 0;
    Deleter deleter_ = nullptr;
};

/// How a picture is enlarged.
enum class Sampling : std::uint8_t { Sharp, Smooth };

/// Each of these leaves the new object bound.
GlObject make_buffer();
GlObject make_vertex_array();
GlObject make_float_texture(int width, int height);
GlObject make_picture_texture(const Image& image, Sampling sampling);
/// The image must have the texture's size. It goes through the buffer `staging`, from which the
/// GPU widens the pixels itself.
void refill_picture_texture(const GlObject& texture, const GlObject& staging, const Image& image);

/// As RGB.
Image read_texture(GLuint texture);
Sampling sampling_of(GLuint texture);

GlObject make_program(std::string_view vertex_source, std::string_view fragment_source);

/// What `draw` draws on a target of this size. Off screen, since the pixels of a window that is
/// hidden or covered are undefined.
Image render_to_image(int width, int height, const std::function<void()>& draw,
                      bool with_alpha = false);

/// What has been drawn into the current target.
Image read_pixels(int width, int height, bool with_alpha = false);

}  // namespace convscope::app
