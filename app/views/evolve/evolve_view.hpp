#pragma once

#include "app/views/evolve/evolution_run.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// An evolving population: its controls, its fitness, and its best individual's weights and bits.
class EvolveView final : public View {
public:
    explicit EvolveView(const ViewContext& context);

    EvolutionRun& run() { return run_; }

    void draw(Frame& frame, Rect area) override;
    void draw_title(Frame& frame, Rect row) override;
    void update(bool is_shown) override {
        if (is_shown && !run_.has_begun()) run_.reset();
    }
    bool is_busy() const override { return run_.is_working(); }
    bool is_streaming() const override { return run_.is_running(); }
    std::function<void()> playback(Playback action, bool is_shown) override;
    std::optional<Animation> animation() override;
    FigureWords figure_words() const override {
        return {.title = "Evolution", .failure = run_.error()};
    }
    void save(SavedFields& fields, std::vector<SavedPart>& parts, bool is_shown) override;
    void restore(const SavedFields& fields, bool is_shown) override;
    std::optional<std::string_view> work_dropped_by(const SavedFields& fields) const override;

private:
    void choose_ancestor();
    void choose_output();

    ViewContext context_;
    EvolutionRun run_{context_.document};
};

}  // namespace convscope::app
