#include "app/shell/panels/gallery.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "kernels/common/scalar.hpp"

namespace convscope::app {
namespace {

constexpr float kThumbnailGap = 4;
constexpr float kLargestThumbnail = 72;

int gallery_columns(const Frame& frame, float width) {
    if (frame.document.has_own_folder())
        return std::max(static_cast<int>(width / frame.ui.px(56)), 1);
    return std::max(4,
                    kernels::divide_up(static_cast<int>(frame.scene.as_stored->samples.size()), 2));
}

/// From one thumbnail to the next.
float gallery_pitch(const Frame& frame, float width) {
    return std::min((width + frame.ui.px(kThumbnailGap)) / gallery_columns(frame, width),
                    frame.ui.px(kLargestThumbnail));
}

Rect thumbnail_at(const Ui& ui, const Rect& area, float pitch, int row, int column) {
    const float side = std::round(pitch - ui.px(kThumbnailGap));
    return {std::round(area.left + column * pitch), std::round(area.top + row * pitch), side, side};
}

void respond_as_thumbnail(Frame& frame, const std::string& id, const Rect& rect, const Path& file,
                          const std::string& tip) {
    Ui& ui = frame.ui;
    const Touch touch = ui.area(id, rect);
    if (file == frame.scene.input) ui.outline(rect.inset(ui.px(1)), ui.colours.accent, 2, 1);
    if (touch.hovered) {
        ui.outline(rect.inset(ui.px(1)), ui.colours.text, 1, 1);
        ui.tooltip({}, tip);
    }
    if (touch.clicked) frame.document.open({&file, 1});
}

}  // namespace

float Gallery::height_for(const Frame& frame, float width) {
    if (frame.scene.as_stored->samples.empty()) return 0;
    const float rows = std::round(2 * gallery_pitch(frame, width)) - frame.ui.px(kThumbnailGap);
    if (!frame.document.has_own_folder()) return rows;
    const bool scrolls = frame.document.playlist().size() > 2 * gallery_columns(frame, width);
    return rows + (scrolls ? ImGui::GetStyle().ScrollbarSize + frame.ui.px(2) : 0);
}

void Gallery::draw(Frame& frame, const Rect& area, Thumbnails& thumbnails) {
    if (frame.scene.as_stored->samples.empty()) return;
    frame.document.has_own_folder() ? draw_folder(frame, area, thumbnails)
                                    : draw_samples(frame, area);
}

void Gallery::draw_samples(Frame& frame, const Rect& area) {
    const std::vector<Sample>& samples = frame.scene.as_stored->samples;
    const int columns = gallery_columns(frame, area.width);
    textures_.resize(std::max(samples.size(), textures_.size()));
    for (int i = 0; i < std::ssize(samples); ++i) {
        const Rect rect = thumbnail_at(frame.ui, area, gallery_pitch(frame, area.width),
                                       i / columns, i % columns);
        Painter::picture(rect, textures_[i].get(frame.scene.as_stored, {}, Sampling::Smooth,
                                                [&] { return samples[i].thumbnail; }));
        respond_as_thumbnail(frame, fmt::format("sample.{}", i), rect, samples[i].file,
                             "Sample: " + samples[i].file.stem().string());
    }
}

void Gallery::draw_folder(Frame& frame, const Rect& area, Thumbnails& thumbnails) {
    Ui& ui = frame.ui;
    const Playlist& playlist = frame.document.playlist();
    const int columns = gallery_columns(frame, area.width);
    const float pitch = gallery_pitch(frame, area.width);
    // Pages of two rows lie side by side, and each reads like a page of text.
    const int page = 2 * columns;
    const float page_width = pitch * columns;
    const Point size{
        page_width * kernels::divide_up(playlist.size(), page) - ui.px(kThumbnailGap + 1),
        std::round(2 * pitch) - ui.px(kThumbnailGap)};
    textures_.resize(std::max<std::size_t>(2 * static_cast<std::size_t>(page), textures_.size()));
    ui.scrolling("folder", area, size, [&](const Rect& all) {
        const int own_page = playlist.position() / page;
        if (std::exchange(revealed_, frame.scene.input) != frame.scene.input)
            ImGui::SetScrollX(page_width * own_page);
        const int first = page * std::max(static_cast<int>((area.left - all.left) / page_width), 0);
        std::vector<Path> in_sight;
        for (int i = first; i < std::min(first + 2 * page, playlist.size()); ++i) {
            const int column = i / page * columns + i % columns;
            const Rect rect = thumbnail_at(ui, all, pitch, i % page / columns, column);
            if (!rect.overlaps(area)) continue;
            const Path& file = in_sight.emplace_back(playlist.files()[i]);
            const std::shared_ptr<const Image> picture = thumbnails.find(file);
            ui.fill(rect, ui.colours.control);
            if (picture && picture->samples.empty()) {
                ui.text(rect, extension_of(file), Font::Small, ui.colours.muted, Align::Centre);
            } else if (picture) {
                Painter::picture(rect, textures_[i % (2 * page)].get(picture, {}, Sampling::Smooth,
                                                                     [&] { return *picture; }));
            }
            respond_as_thumbnail(frame, fmt::format("thumbnail.{}", i), rect, file,
                                 file.filename());
        }
        thumbnails.want(std::move(in_sight));
    });
}

}  // namespace convscope::app
