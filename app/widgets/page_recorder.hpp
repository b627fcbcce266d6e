#pragma once

#include <map>

#include "app/widgets/style.hpp"
#include "engine/figures/page.hpp"

namespace convscope::app {

page::Ink ink_of(Colour colour);

/// Copies what the Painter draws onto a page. It is the user data of a figure's ImGui context.
class PageRecorder {
public:
    /// `scale` is the context's pixels for each point.
    explicit PageRecorder(float scale) : scale_(scale) {}

    /// Whether a figure is being laid out. Controls and the selection are then left out.
    static bool is_figure() { return ImGui::GetIO().UserData != nullptr; }
    /// Null unless this pass of a figure is recorded.
    static PageRecorder* current();

    void record_onto(Page& page) { page_ = &page; }

    /// In pixels, under ImGui's present clip.
    void add(page::Shape shape);
    /// `part` is in shares of the texture.
    void add_texture(const Rect& rect, unsigned texture, const Rect& part, Colour tint);

private:
    float scale_;
    Page* page_ = nullptr;
    std::map<unsigned, page::Raster> textures_;
};

}  // namespace convscope::app
