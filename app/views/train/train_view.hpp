#pragma once

#include "app/views/train/training_run.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// A run of backpropagation: its controls, curves, confusion matrix and mistakes, and the chosen
/// layer's weights, what they have learned, and their gradients.
class TrainView final : public View {
public:
    explicit TrainView(const ViewContext& context);

    TrainingRun& run() { return run_; }

    void draw(Frame& frame, Rect area) override;
    void draw_title(Frame& frame, Rect row) override;
    void update(bool /*is_shown*/) override { run_.follow_scene(); }
    void on_open() override { run_.show(); }
    bool is_busy() const override { return run_.is_working(); }
    bool is_streaming() const override { return run_.is_running(); }
    std::function<void()> playback(Playback action, bool is_shown) override;
    FigureWords figure_words() const override;
    std::optional<Animation> animation() override;
    void save(SavedFields& fields, std::vector<SavedPart>& parts, bool is_shown) override;
    void restore(const SavedFields& /*fields*/, bool is_shown) override {
        if (is_shown) run_.show();
    }
    void on_leave_model() override { run_.set_aside(); }
    bool holds_model() const override { return run_.has_begun(); }

private:
    std::string status() const;
    void choose_data();
    void choose_output();

    ViewContext context_;
    TrainingRun run_{context_.document};
};

}  // namespace convscope::app
