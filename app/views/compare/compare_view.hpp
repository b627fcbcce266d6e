#pragma once

#include "app/views/compare/comparison.hpp"
#include "app/widgets/network/frame.hpp"
#include "app/widgets/network/tile_grid.hpp"

namespace convscope::app {

/// The chosen layer against the pinned input, or against the pass with nothing changed.
class CompareView final : public View {
public:
    explicit CompareView(const ViewContext& context) : context_(context) {}

    void draw(Frame& frame, Rect area) override;
    bool has_grid() const override {
        return context_.document.scene()->other && !context_.selection.layout().is_vector();
    }

private:
    void refresh(const Frame& frame);

    ViewContext context_;
    std::weak_ptr<const Scene> scene_;
    std::tuple<TensorId, int, Theme, Palette, float> made_for_;
    std::shared_ptr<const Comparison> comparison_;
    TileGrid grid_;
};

}  // namespace convscope::app
