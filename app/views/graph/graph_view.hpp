#pragma once

#include <memory>
#include <optional>

#include "app/views/graph/graph_layout.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// Every tensor as a live thumbnail, wired to those that it is made from.
class GraphView final : public View {
public:
    void draw(Frame& frame, Rect area) override;

private:
    std::weak_ptr<const Graph> graph_;
    std::optional<GraphLayout> layout_;
    TensorId revealed_ = -1;  ///< It scrolls to a layer only when that becomes the chosen one.
};

}  // namespace convscope::app
