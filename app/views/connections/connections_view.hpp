#pragma once

#include "app/views/connections/link_drawing.hpp"
#include "app/views/connections/trace_task.hpp"

namespace convscope::app {

/// The whole network in one picture, with the links that feed the unit in focus: the one that the
/// cursor points at, or else the chosen one.
class ConnectionsView final : public View {
public:
    explicit ConnectionsView(const ViewContext& context) : context_(context) {}

    const NetworkLayout& network() const { return network_; }
    /// The trace that is drawn, if any.
    const LinkTrace* trace() const { return traced_ ? &traced_->trace : nullptr; }
    const LinkPicture& picture() const { return picture_; }

    void draw(Frame& frame, Rect area) override;
    void update(bool is_shown) override;
    void on_new_model() override { forget(); }
    bool is_busy() const override { return task_.is_running(); }
    void save(SavedFields& fields, std::vector<SavedPart>& parts, bool is_shown) override;
    void restore(const SavedFields& fields, bool is_shown) override;

private:
    /// What the layout depends on, besides the pass: the canvas, the scale and the chosen layer.
    using LayoutKey = std::tuple<std::array<float, 5>, TensorId>;

    void forget();
    std::set<TensorId> column_tensors() const;
    void follow_selection();
    void follow_layout(const Frame& frame, const Rect& canvas);
    void follow_trace();
    void reveal(const LinkTrace& trace);
    void follow_cursor(Frame& frame, const Rect& canvas);
    void draw_caption(Frame& frame, Rect row) const;
    void draw_controls(Frame& frame, Rect row);

    ViewContext context_;
    LinkMeasure measure_ = LinkMeasure::Contribution;
    TraceTask task_{context_.document};

    std::optional<TensorId> columns_for_;
    std::vector<Column> columns_;
    std::weak_ptr<const Snapshot> laid_out_for_;
    LayoutKey layout_key_;
    NetworkLayout network_;
    std::optional<Unit> pointed_;
    std::optional<int> hovered_column_;
    std::shared_ptr<const TraceTask::Traced> traced_;
    LinkPicture picture_;
};

}  // namespace convscope::app
