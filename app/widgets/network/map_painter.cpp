#include "app/widgets/network/map_painter.hpp"

#include <cmath>

#include "app/core/tensor_colours.hpp"
#include "app/widgets/imgui_compat.hpp"
#include "app/widgets/page_recorder.hpp"
#include "engine/graph/structure.hpp"
#include "engine/render/pictures.hpp"

namespace convscope::app {
namespace {

// A picture this small is shown as its pixels; a larger one would only look jagged.
constexpr int kLargestSharpInput = 64;

void clip_to(const ImVec4& clip) {
    const ImDrawData& frame = *ImGui::GetDrawData();
    const ImVec2 scale = frame.FramebufferScale;
    glScissor(static_cast<GLint>(clip.x * scale.x),
              static_cast<GLint>((frame.DisplaySize.y - clip.w) * scale.y),
              static_cast<GLsizei>(std::max(clip.z - clip.x, 0.0F) * scale.x),
              static_cast<GLsizei>(std::max(clip.w - clip.y, 0.0F) * scale.y));
}

/// A plain map goes on the page with a pixel for each value.
void record_maps(const MapRenderer& renderer, const MapBatch& batch) {
    PageRecorder* recorder = PageRecorder::current();
    if (!recorder) return;
    const bool is_plain = !batch.is_overlay && !batch.is_signal;
    const auto pixels = [&](int values, float length) {
        return std::clamp(is_plain ? values : static_cast<int>(1.5F * length), 1, 2048);
    };
    for (const MapQuad& quad : batch.quads) {
        Image image = renderer.rasterise(batch, quad, pixels(quad.width, quad.rect.width),
                                         pixels(quad.height, quad.rect.height));
        if (const std::vector<std::uint8_t>& one = image.samples; one.size() == 4) {
            recorder->add(page::Rectangle{quad.rect, {one[0], one[1], one[2], one[3]}});
        } else {
            recorder->add(page::Raster{quad.rect, std::move(image), is_plain});
        }
    }
}

}  // namespace

void MapPainter::submit(TensorId tensor, MapBatch batch) {
    const std::optional<Atlas::Place> place = atlas_.place_of(tensor);
    if (!place || batch.quads.empty()) return;
    batch.page = place->texture;
    for (MapQuad& quad : batch.quads) quad.first += place->first;
    if (PageRecorder::is_figure()) return record_maps(renderer_, batch);
    ImDrawList& list = *ImGui::GetWindowDrawList();
    const auto spot = [&list] {
        const ImVec2 low = list.GetClipRectMin();
        const ImVec2 high = list.GetClipRectMax();
        return Spot{&list, list.IdxBuffer.Size, {low.x, low.y, high.x, high.y}};
    };
    // With nothing drawn since the last batch, this one can share its callback.
    if (!draws_.empty() && spot() == after_last_)
        return draws_.back().batches.push_back(std::move(batch));
    list.AddCallback(
        [](const ImDrawList* /*list*/, const ImDrawCmd* command) {
            const Draw& draw = *static_cast<const Draw*>(command->UserCallbackData);
            clip_to(command->ClipRect);
            draw.painter->renderer_.draw(draw.batches,
                                         from_imgui(ImGui::GetDrawData()->DisplaySize));
            draw.painter->atlas_.start_gpu();
        },
        &draws_.emplace_back(this, std::vector{std::move(batch)}));
    compat::reset_render_state(list);
    after_last_ = spot();
}

MapQuad MapPainter::quad_of(TensorId tensor, const ChannelTile& tile,
                            const ColourScale& scale) const {
    const TensorDesc& info = context_.document.scene()->graph().tensors[tensor];
    const MapLayout layout = info.layout();
    const ValueOrder order = info.order();
    const int first =
        layout.depth > 1 ? tile.channel * layout.slice() : order.index_of(tile.channel, 0);
    return {tile.rect,      first,     layout.width, layout.height,
            layout.slice(), scale.low, scale.high,   order.step()};
}

void MapPainter::channels(const Painter& painter, TensorId tensor,
                          std::span<const ChannelTile> tiles) {
    const Scene& scene = *context_.document.scene();
    const TensorColours colours(scene, tensor, context_.settings);
    MapBatch batch{.colours = colours.whole_layer().map,
                   .is_signal = scene.layout(tensor).is_signal};
    for (const ChannelTile& tile : tiles) {
        batch.quads.push_back(quad_of(tensor, tile, colours.of_channel(tile.channel)));
    }
    submit(tensor, std::move(batch));

    const MapLayout layout = scene.layout(tensor);
    if (layout.is_vector()) return;
    for (const ChannelTile& tile : tiles) {
        if (scene.snapshot->statistics(tensor)[tile.channel].zeros < layout.plane()) continue;
        const Rect mark = tile.rect.fit(1).inset(tile.rect.fit(1).width * 0.3F);
        painter.line({mark.left, mark.bottom()}, {mark.right(), mark.top}, painter.colours.faint);
    }
}

void MapPainter::thumbnail(const Painter& painter, TensorId tensor, const Rect& rect) {
    const Scene& scene = *context_.document.scene();
    const MapLayout layout = scene.layout(tensor);
    if (tensor == Graph::kInput && scene.picture) {
        input(rect);
    } else if (tensor == Graph::kInput && layout.depth > 1) {
        const ChannelStatistics& all = scene.snapshot->statistics(tensor)[0];
        const ColourScale grey{ColourMap::Grey, all.min, all.max > all.min ? all.max : all.min + 1};
        submit(tensor,
               {.colours = grey.map, .quads = {quad_of(tensor, {0, fit_map(rect, layout)}, grey)}});
    } else if (layout.is_vector()) {
        const MapLayout square = square_layout(layout.channels);
        const ColourScale scale = TensorColours(scene, tensor, context_.settings).whole_layer();
        const MapQuad quad{fit_map(rect, square), 0,         square.width, square.height,
                           layout.channels,       scale.low, scale.high};
        submit(tensor, {.colours = scale.map, .quads = {quad}});
    } else {
        const ChannelTile tile{context_.selection.featured_channel(tensor), fit_map(rect, layout)};
        channels(painter, tensor, {&tile, 1});
    }
}

Rect MapPainter::input(const Rect& rect, Colour tint) {
    const Image& picture = *context_.document.scene()->picture;
    const Rect fitted = fit_map(rect, {1, picture.height, picture.width});
    input_over(fitted, tint);
    return fitted;
}

void MapPainter::input_over(const Rect& rect, Colour tint) {
    const Image& picture = *context_.document.scene()->picture;
    const Sampling sampling =
        picture.width <= kLargestSharpInput ? Sampling::Sharp : Sampling::Smooth;
    Painter::picture(rect,
                     input_.get(context_.document.scene(), {}, sampling,
                                [&]() -> const Image& { return picture; }),
                     {0, 0, 1, 1}, tint);
}

Rect MapPainter::overlay(const Rect& picture) {
    const Scene& scene = *context_.document.scene();
    const TensorId tensor = context_.selection.layer();
    input_over(picture, IM_COL32(135, 135, 135, 255));

    // Padded maps cover the picture. Without padding they stop short of its edge, and each value
    // sits on the centre of what it saw.
    const Placement at = placement_on_input(scene.graph(), tensor).value();
    const MapLayout pixels = scene.layout(Graph::kInput);
    const auto across = [&](double length) {
        return static_cast<float>(length * picture.width / pixels.width);
    };
    const auto down = [&](double length) {
        return static_cast<float>(length * picture.height / pixels.height);
    };
    const double width = at.x.step * scene.layout(tensor).width;
    const double height = at.y.step * scene.layout(tensor).height;
    const bool is_padded = width >= pixels.width && width < pixels.width + at.x.step &&
                           height >= pixels.height && height < pixels.height + at.y.step;
    const Rect covered = is_padded ? picture
                                   : Rect{picture.left + across(at.x.first - at.x.step / 2),
                                          picture.top + down(at.y.first - at.y.step / 2),
                                          across(width), down(height)};

    const ColourScale scale = TensorColours::for_overlay(scene, tensor, context_.settings)
                                  .of_channel(context_.selection.channel());
    const Clip clip(picture);
    submit(tensor, {.colours = scale.map,
                    .is_overlay = true,
                    .quads = {quad_of(tensor, {context_.selection.channel(), covered}, scale)}});
    return covered;
}

}  // namespace convscope::app
