#include "app/widgets/page_recorder.hpp"

#include <cmath>

#include "app/gfx/gl_objects.hpp"
#include "engine/render/pictures.hpp"

namespace convscope::app {
namespace {

Rect scaled(const Rect& rect, float factor) {
    return {rect.left * factor, rect.top * factor, rect.width * factor, rect.height * factor};
}

/// Scales a shape, and gives a rect that holds it. Text is given room for the widest letters.
struct ShapeScaler {
    float factor;

    Rect operator()(page::Rectangle& shape) const {
        shape.rounding *= factor;
        shape.stroke *= factor;
        return (shape.rect = scaled(shape.rect, factor)).inset(-shape.stroke / 2);
    }
    Rect operator()(page::Raster& raster) const {
        return raster.rect = scaled(raster.rect, factor);
    }
    Rect operator()(page::Text& text) const {
        text.anchor = text.anchor * factor;
        text.size *= factor;
        const float width = 0.8F * text.size * static_cast<float>(text.words.size());
        return {text.anchor.x - text.align * width, text.anchor.y - text.size / 2, width,
                text.size};
    }
    Rect operator()(page::Line& line) const {
        for (Point& point : line.points) point = point * factor;
        const auto [left, right] = std::ranges::minmax(line.points, {}, &Point::x);
        const auto [top, bottom] = std::ranges::minmax(line.points, {}, &Point::y);
        return Rect{left.x, top.y, right.x - left.x, bottom.y - top.y}.inset(
            -(line.width *= factor));
    }
};

}  // namespace

page::Ink ink_of(Colour colour) {
    const auto part = [colour](int shift) { return static_cast<std::uint8_t>(colour >> shift); };
    return {part(IM_COL32_R_SHIFT), part(IM_COL32_G_SHIFT), part(IM_COL32_B_SHIFT),
            part(IM_COL32_A_SHIFT)};
}

PageRecorder* PageRecorder::current() {
    auto* recorder = static_cast<PageRecorder*>(ImGui::GetIO().UserData);
    return recorder != nullptr && recorder->page_ != nullptr ? recorder : nullptr;
}

void PageRecorder::add(page::Shape shape) {
    const ImVec2 low = ImGui::GetWindowDrawList()->GetClipRectMin();
    const ImVec2 high = ImGui::GetWindowDrawList()->GetClipRectMax();
    const Rect clip = scaled({low.x, low.y, high.x - low.x, high.y - low.y}, 1 / scale_);
    const Rect bounds = std::visit(ShapeScaler{1 / scale_}, shape);
    if (bounds.width <= 0 || bounds.height <= 0 || !std::isfinite(bounds.width + bounds.height) ||
        !bounds.overlaps(clip))
        return;
    const Rect page{0, 0, 1.0F * page_->size.width, 1.0F * page_->size.height};
    const bool is_uncut =
        clip.inset(-1).contains(bounds.origin()) && clip.inset(-1).contains(bounds.end());
    const bool is_whole_page = clip.width >= page.width - 2 && clip.height >= page.height - 2;
    page_->marks.push_back(
        {std::move(shape), is_uncut || is_whole_page ? std::nullopt : std::optional(clip)});
}

void PageRecorder::add_texture(const Rect& rect, unsigned texture, const Rect& part, Colour tint) {
    const auto [entry, is_new] = textures_.try_emplace(texture);
    page::Raster& whole = entry->second;
    if (is_new) whole = {{}, read_texture(texture), sampling_of(texture) == Sampling::Sharp};
    if (part.width <= 0 || part.height <= 0) return;
    const auto texel = [](float share, int size) {
        return static_cast<int>(std::lround(share * size));
    };
    const int left = texel(part.left, whole.image.width);
    const int top = texel(part.top, whole.image.height);
    Image image = cropped(whole.image,
                          {top, left, std::max(texel(part.bottom(), whole.image.height) - 1, top),
                           std::max(texel(part.right(), whole.image.width) - 1, left)},
                          0);
    const page::Ink ink = ink_of(tint);
    for (std::size_t i = 0; i < image.samples.size(); ++i)
        image.samples[i] = image.samples[i] * ink[i % 3] / 255;
    add(page::Raster{rect, std::move(image), whole.is_sharp});
}

}  // namespace convscope::app
