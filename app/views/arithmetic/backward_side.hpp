#pragma once

#include "app/views/arithmetic/chain_rule.hpp"
#include "app/views/arithmetic/gradient_tasks.hpp"

namespace convscope::app {

/// For one weight of the chosen channel's filter: the loss, its gradient by the chain rule, and the
/// step that training takes.
class BackwardSide {
public:
    static constexpr float kLeastHeight = 342;  ///< In points.
    static constexpr double kUsualRate = 0.01;

    explicit BackwardSide(const ViewContext& context);

    static std::vector<SavedField> fields();

    /// Null until the gradient has arrived.
    const FilterGradient* filter() const { return rule_.filter.get(); }
    /// These need the gradient.
    WeightId weight() const { return {filter()->layer, filter()->channel, rule_.weight}; }
    WeightStep step() const;
    std::optional<double> loss_after() const {
        return tasks_.loss_with(rule_.weight, step().after());
    }

    void draw(Frame& frame, const Rect& heading, const Rect& area);
    void update(bool is_shown);
    void on_new_model();
    bool is_busy() const { return tasks_.is_running(); }
    void save(SavedFields& fields) const;
    void restore(const SavedFields& fields);

private:
    void follow_selection();
    void follow_gradient();
    bool can_step() const;
    void take_step();
    void draw_title(Frame& frame, Rect row) const;
    void draw_cards(Frame& frame, Rect area);
    void draw_step_card(Frame& frame, Rect area);

    ViewContext context_;
    GradientTasks tasks_{context_.document};
    double rate_ = kUsualRate;
    std::optional<int> weight_;  ///< By default the one with the largest gradient.
    std::optional<std::pair<TensorId, int>> weight_for_;  ///< The filter that it was chosen in.
    std::optional<TensorId> checked_;                     ///< The tensor that these two are about.
    std::optional<std::string> obstacle_;
    TensorId layer_ = 0;
    int steepest_ = 0;
    ChainRule rule_;
};

}  // namespace convscope::app
