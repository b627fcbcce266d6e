#include "app/gfx/map_renderer.hpp"

#include <cstddef>

#include "app/gfx/embedded.hpp"

namespace convscope::app {
namespace {

static_assert(Plan::kArenaRow == 2048, "shaders/map.frag has this as ROW");

const void* buffer_offset(std::size_t bytes) {
    return reinterpret_cast<const void*>(bytes);  // NOLINT(performance-no-int-to-ptr): GL's way.
}

void start_at_quad(std::size_t index) {
    constexpr GLsizei kStride = sizeof(MapQuad);
    const std::size_t start = index * kStride;
    glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, kStride,
                          buffer_offset(start + offsetof(MapQuad, rect)));
    glVertexAttribIPointer(1, 4, GL_INT, kStride, buffer_offset(start + offsetof(MapQuad, first)));
    glVertexAttribPointer(2, 2, GL_FLOAT, GL_FALSE, kStride,
                          buffer_offset(start + offsetof(MapQuad, low)));
    glVertexAttribIPointer(3, 1, GL_INT, kStride, buffer_offset(start + offsetof(MapQuad, step)));
}

}  // namespace

MapRenderer::MapRenderer()
    : program_(make_program(embedded::kMapVertexShader, embedded::kMapFragmentShader)),
      colours_(make_picture_texture(colour_table(), Sampling::Sharp)),
      vertex_array_(make_vertex_array()),
      instances_(make_buffer()) {
    for (GLuint attribute = 0; attribute < 4; ++attribute) {
        glEnableVertexAttribArray(attribute);
        glVertexAttribDivisor(attribute, 1);
    }
    glUseProgram(program_.id());
    glUniform1i(uniform("page"), 0);
    glUniform1i(uniform("colours"), 1);
    glUniform3f(uniform("non_finite_colour"), kNonFiniteColour[0] / 255.0F,
                kNonFiniteColour[1] / 255.0F, kNonFiniteColour[2] / 255.0F);
}

void MapRenderer::draw(std::span<const MapBatch> batches, Point window_size) const {
    glUseProgram(program_.id());
    glUniform2f(uniform("window_size"), window_size.x, window_size.y);
    const GLint colour_row = uniform("colour_row");
    const GLint is_overlay = uniform("is_overlay");
    const GLint is_signal = uniform("is_signal");
    glActiveTexture(GL_TEXTURE1);
    glBindTexture(GL_TEXTURE_2D, colours_.id());
    glActiveTexture(GL_TEXTURE0);
    glBindVertexArray(vertex_array_.id());
    glBindBuffer(GL_ARRAY_BUFFER, instances_.id());
    std::vector<MapQuad> quads;
    for (const MapBatch& batch : batches)
        quads.insert(quads.end(), batch.quads.begin(), batch.quads.end());
    glBufferData(GL_ARRAY_BUFFER, static_cast<GLsizeiptr>(quads.size() * sizeof(MapQuad)),
                 quads.data(), GL_STREAM_DRAW);
    std::size_t done = 0;
    for (const MapBatch& batch : batches) {
        glUniform1i(colour_row, static_cast<int>(batch.colours));
        glUniform1i(is_overlay, batch.is_overlay ? 1 : 0);
        glUniform1i(is_signal, batch.is_signal ? 1 : 0);
        glBindTexture(GL_TEXTURE_2D, batch.page);
        start_at_quad(done);
        glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, static_cast<GLsizei>(batch.quads.size()));
        done += batch.quads.size();
    }
}

Image MapRenderer::rasterise(const MapBatch& batch, MapQuad quad, int width, int height) const {
    quad.rect = {0, 0, static_cast<float>(width), static_cast<float>(height)};
    const MapBatch alone{batch.page, batch.colours, batch.is_overlay, batch.is_signal, {quad}};
    const auto draw_alone = [&] {
        glDisable(GL_BLEND);
        glDisable(GL_SCISSOR_TEST);
        glViewport(0, 0, width, height);
        glClearColor(0, 0, 0, 0);
        glClear(GL_COLOR_BUFFER_BIT);
        draw({&alone, 1}, quad.rect.end());
    };
    return render_to_image(width, height, draw_alone, true);
}

}  // namespace convscope::app
