#pragma once

#include "app/core/thumbnails.hpp"
#include "app/views/diff/layer_diff.hpp"
#include "app/widgets/progress_row.hpp"

namespace convscope::app {

enum class DiffTab : std::uint8_t { Layer, Explanations, Changed };

/// The open model against another: where along the depth they part, and how.
class DiffView final : public View {
public:
    explicit DiffView(const ViewContext& context);

    void draw_title(Frame& frame, Rect row) override;
    void draw(Frame& frame, Rect area) override;
    float least_height() const override { return 380; }

    void update(bool is_shown) override;
    void on_new_model() override;
    bool is_busy() const override { return tasks_.is_running() || thumbnails_.is_loading(); }
    void save(SavedFields& fields, std::vector<SavedPart>& parts, bool is_shown) override;
    void restore(const SavedFields& fields, bool is_shown) override;

    const DiffTasks& tasks() const { return tasks_; }
    /// Of the set if that is asked for and has begun, and otherwise of the open input. May be null.
    const ModelDiff* diff() const;

    DiffTab tab = DiffTab::Layer;
    bool is_of_set = false;

private:
    void compare_with(const std::string& model);
    bool are_unalike() const { return tasks_.picture() && !tasks_.picture()->pass.pair->is_alike; }
    bool wants_set() const {
        return is_of_set || tab == DiffTab::Changed || (are_unalike() && tab == DiffTab::Layer);
    }
    /// The first layer from `tensor` on that has a partner, and its most changed channel.
    void go_to(TensorId tensor);

    void draw_verdict(Frame& frame, Rect& area, const ModelDiff& shown);
    void draw_tabs(Frame& frame, Rect row, int layer);
    void draw_explanations(Frame& frame, Rect area) const;
    void draw_changed(Frame& frame, Rect area);

    ViewContext context_;
    std::string other_model_;
    std::set<TensorId> kept_in_float_;
    DiffTasks tasks_{context_};
    Thumbnails thumbnails_{context_.document.scheduler()};
    std::vector<Path> in_sight_;
    bool goes_to_departure_ = false;  ///< Once there is a first result.

    LayerDiff layer_;
    ProgressRow progress_;
};

}  // namespace convscope::app
