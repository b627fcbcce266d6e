#include "app/gfx/map_renderer.hpp"

#include <cstddef>

#include "app/gfx/embedded.hpp"

namespace convscope::app {
namespace {

static_assert(Plan::kArenaRow == 2048, "shaders/map.frag has this as ROW");

const void* buffer_offset(std::size_t bytes) {
    return reinterpret_cast<const void*>(bytes);  // NOLINT(performance-no-int-to-ptr): GL's way.
}

}  // namespace

MapRenderer::MapRenderer()
    : program_(make_program(embedded::kMapVertexShader, embedded::kMapFragmentShader)),
      colours_(make_picture_texture(colour_table(), Sampling::Sharp)),
      vertex_array_(make_vertex_array()),
      instances_(make_buffer()) {
    constexpr GLsizei kStride = sizeof(MapQuad);
    glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, kStride,
                          buffer_offset(offsetof(MapQuad, rect)));
    glVertexAttribIPointer(1, 4, GL_INT, kStride, buffer_offset(offsetof(MapQuad, first)));
    glVertexAttribPointer(2, 2, GL_FLOAT, GL_FALSE, kStride, buffer_offset(offsetof(MapQuad, low)));
    for (GLuint attribute = 0; attribute < 3; ++attribute) {
        glEnableVertexAttribArray(attribute);
        glVertexAttribDivisor(attribute, 1);
    }
    glUseProgram(program_.id());
    glUniform1i(uniform("page"), 0);
    glUniform1i(uniform("colours"), 1);
    glUniform3f(uniform("non_finite_colour"), kNonFiniteColour[0] / 255.0F,
                kNonFiniteColour[1] / 255.0F, kNonFiniteColour[2] / 255.0F);
}

void MapRenderer::draw(const MapBatch& batch, Point window_size) const {
    glUseProgram(program_.id());
    glUniform2f(uniform("window_size"), window_size.x, window_size.y);
    glUniform1i(uniform("colour_row"), static_cast<int>(batch.colours));
    glUniform1i(uniform("is_overlay"), batch.is_overlay ? 1 : 0);
    glActiveTexture(GL_TEXTURE1);
    glBindTexture(GL_TEXTURE_2D, colours_.id());
    glActiveTexture(GL_TEXTURE0);
    glBindTexture(GL_TEXTURE_2D, batch.page);
    glBindVertexArray(vertex_array_.id());
    glBindBuffer(GL_ARRAY_BUFFER, instances_.id());
    glBufferData(GL_ARRAY_BUFFER, static_cast<GLsizeiptr>(batch.quads.size() * sizeof(MapQuad)),
                 batch.quads.data(), GL_STREAM_DRAW);
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, static_cast<GLsizei>(batch.quads.size()));
}

}  // namespace convscope::app
