#pragma once

#include "app/widgets/network/frame.hpp"
#include "engine/arithmetic/value_breakdown.hpp"

namespace convscope::app {

/// How the chosen value came about: where it and its inputs lie, its terms, and their tally.
class ArithmeticView final : public View {
public:
    explicit ArithmeticView(const ViewContext& context) : context_(context) {}

    /// Has the chosen value move on by itself, while it is on show.
    void slide(bool slides);

    void draw(Frame& frame, Rect area) override;
    void update(bool is_shown) override {
        if (!is_shown) slide(false);
    }
    void on_new_model() override { slide(false); }
    bool is_streaming() const override { return is_sliding_; }
    std::function<void()> playback(Playback action, bool is_shown) override;
    void save(SavedFields& fields, std::vector<SavedPart>& /*parts*/, bool /*is_shown*/) override {
        fields.values["slides"] = is_sliding_;
    }
    void restore(const SavedFields& fields, bool is_shown) override {
        slide(is_shown && fields.get<bool>("slides").value_or(false));
    }

private:
    void follow(const Frame& frame);

    ViewContext context_;
    Timer timer_{context_.document.scheduler()};
    bool is_sliding_ = false;
    std::weak_ptr<const Snapshot> snapshot_;
    std::optional<Unit> unit_;
    ValueBreakdown breakdown_;
    int part_ = 0;  ///< The one whose terms are on show.
};

}  // namespace convscope::app
