#include "app/gfx/gl_objects.hpp"

#include <array>
#include <string>

#include "engine/base/errors.hpp"
#include "engine/image/transform.hpp"

namespace convscope::app {
namespace {

GlObject make_texture(GLint minify, GLint magnify) {
    GLuint id = 0;
    glGenTextures(1, &id);
    glBindTexture(GL_TEXTURE_2D, id);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, minify);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, magnify);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    return {id, [](GLuint texture) { glDeleteTextures(1, &texture); }};
}

void attach_shader(GLuint program, GLenum stage, std::string_view source) {
    const GlObject shader(glCreateShader(stage), [](GLuint id) { glDeleteShader(id); });
    const char* text = source.data();
    const auto length = static_cast<GLint>(source.size());
    glShaderSource(shader.id(), 1, &text, &length);
    glCompileShader(shader.id());
    GLint compiled = GL_FALSE;
    glGetShaderiv(shader.id(), GL_COMPILE_STATUS, &compiled);
    if (compiled == GL_FALSE) {
        std::array<char, 1024> log{};
        glGetShaderInfoLog(shader.id(), log.size(), nullptr, log.data());
        throw MachineError(std::string("OpenGL cannot compile a shader: ") + log.data());
    }
    glAttachShader(program, shader.id());
}

/// Calls `upload` with the image's samples, three to a pixel.
template <class Upload>
void as_rgb(const Image& image, Upload upload) {
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    if (image.channels == 3) return upload(image.samples);
    upload(with_channels(image, 3).samples);
}

}  // namespace

GlObject make_buffer() {
    GLuint id = 0;
    glGenBuffers(1, &id);
    glBindBuffer(GL_ARRAY_BUFFER, id);
    return {id, [](GLuint buffer) { glDeleteBuffers(1, &buffer); }};
}

GlObject make_vertex_array() {
    GLuint id = 0;
    glGenVertexArrays(1, &id);
    glBindVertexArray(id);
    return {id, [](GLuint array) { glDeleteVertexArrays(1, &array); }};
}

GlObject make_float_texture(int width, int height) {
    GlObject texture = make_texture(GL_NEAREST, GL_NEAREST);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_R32F, width, height, 0, GL_RED, GL_FLOAT, nullptr);
    return texture;
}

GlObject make_picture_texture(const Image& image, Sampling sampling) {
    GlObject texture =
        make_texture(GL_LINEAR, sampling == Sampling::Sharp ? GL_NEAREST : GL_LINEAR);
    as_rgb(image, [&](const std::vector<std::uint8_t>& samples) {
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, image.width, image.height, 0, GL_RGB,
                     GL_UNSIGNED_BYTE, samples.data());
    });
    return texture;
}

void refill_picture_texture(const GlObject& texture, const GlObject& staging, const Image& image) {
    as_rgb(image, [&](const std::vector<std::uint8_t>& samples) {
        glBindBuffer(GL_PIXEL_UNPACK_BUFFER, staging.id());
        glBufferData(GL_PIXEL_UNPACK_BUFFER, std::ssize(samples), samples.data(), GL_STREAM_DRAW);
    });
    glBindTexture(GL_TEXTURE_2D, texture.id());
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, image.width, image.height, GL_RGB, GL_UNSIGNED_BYTE,
                    nullptr);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
}

Image read_texture(GLuint texture) {
    GLint width = 0;
    GLint height = 0;
    glBindTexture(GL_TEXTURE_2D, texture);
    glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_WIDTH, &width);
    glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_HEIGHT, &height);
    Image image = Image::black(width, height, 3);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glGetTexImage(GL_TEXTURE_2D, 0, GL_RGB, GL_UNSIGNED_BYTE, image.samples.data());
    return image;
}

Sampling sampling_of(GLuint texture) {
    GLint filter = 0;
    glBindTexture(GL_TEXTURE_2D, texture);
    glGetTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, &filter);
    return filter == GL_NEAREST ? Sampling::Sharp : Sampling::Smooth;
}

GlObject make_program(std::string_view vertex_source, std::string_view fragment_source) {
    GlObject program(glCreateProgram(), [](GLuint id) { glDeleteProgram(id); });
    attach_shader(program.id(), GL_VERTEX_SHADER, vertex_source);
    attach_shader(program.id(), GL_FRAGMENT_SHADER, fragment_source);
    glLinkProgram(program.id());
    GLint linked = GL_FALSE;
    glGetProgramiv(program.id(), GL_LINK_STATUS, &linked);
    if (linked == GL_FALSE) throw MachineError("OpenGL cannot link the shaders");
    return program;
}

Image render_to_image(int width, int height, const std::function<void()>& draw, bool with_alpha) {
    const GlObject target = make_texture(GL_NEAREST, GL_NEAREST);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
    GLuint id = 0;
    glGenFramebuffers(1, &id);
    // Deleting it makes the window the target again.
    const GlObject framebuffer(id, [](GLuint name) { glDeleteFramebuffers(1, &name); });
    glBindFramebuffer(GL_FRAMEBUFFER, id);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, target.id(), 0);
    if (glCheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) {
        throw MachineError("OpenGL cannot draw a picture of this size");
    }
    draw();
    return read_pixels(width, height, with_alpha);
}

Image read_pixels(int width, int height, bool with_alpha) {
    constexpr int kBottomRowFirst = 4;  // As an EXIF orientation.
    Image image = Image::black(width, height, with_alpha ? 4 : 3);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glReadPixels(0, 0, width, height, with_alpha ? GL_RGBA : GL_RGB, GL_UNSIGNED_BYTE,
                 image.samples.data());
    return upright(std::move(image), kBottomRowFirst);
}

}  // namespace convscope::app
