#pragma once

#include "app/views/arithmetic/backward_side.hpp"
#include "engine/arithmetic/value_breakdown.hpp"

namespace convscope::app {

/// Forward, how the chosen value came about: where it and its inputs lie, its terms, and their
/// tally. Backward, how training would change one of the weights behind it.
class ArithmeticView final : public View {
public:
    enum class Direction : std::uint8_t { Forward, Backward };

    explicit ArithmeticView(const ViewContext& context);

    Direction direction() const { return direction_; }
    const BackwardSide& backward() const { return backward_; }

    /// Has the chosen value move on by itself, while it is on show.
    void slide(bool slides);

    void draw(Frame& frame, Rect area) override;
    float least_height() const override;
    void update(bool is_shown) override;
    void on_new_model() override;
    bool is_busy() const override { return backward_.is_busy(); }
    bool is_streaming() const override { return is_sliding_; }
    std::function<void()> playback(Playback action, bool is_shown) override;
    std::optional<Animation> animation() override;
    void save(SavedFields& fields, std::vector<SavedPart>& parts, bool is_shown) override;
    void restore(const SavedFields& fields, bool is_shown) override;

private:
    void follow(const Frame& frame);
    void draw_forward(Frame& frame, const Rect& heading, Rect area);

    ViewContext context_;
    Direction direction_ = Direction::Forward;
    BackwardSide backward_{context_};
    Timer timer_{context_.document.scheduler()};
    bool is_sliding_ = false;
    std::weak_ptr<const Snapshot> snapshot_;
    std::optional<Unit> unit_;
    ValueBreakdown breakdown_;
    int part_ = 0;  ///< The one whose terms are on show.
};

}  // namespace convscope::app
