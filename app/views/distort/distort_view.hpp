#pragma once

#include "app/views/distort/sweeper.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The sliders that distort the input, and how the layers and the prediction change over the sweep
/// of one of them.
class DistortView final : public View {
public:
    explicit DistortView(const ViewContext& context)
        : document_(context.document), sweeper_(context.document) {}

    const Sweeper& sweeper() const { return sweeper_; }

    void draw(Frame& frame, Rect area) override;
    void draw_title(Frame& frame, Rect row) override;
    void update(bool is_shown) override {
        sweeper_.update(is_shown ? std::optional(swept_) : std::nullopt);
    }
    void on_new_model() override { sweeper_.update(std::nullopt); }
    bool is_busy() const override { return sweeper_.is_running(); }
    FigureWords figure_words() const override;
    std::optional<Animation> animation() override;
    void save(SavedFields& fields, std::vector<SavedPart>& /*parts*/, bool /*is_shown*/) override {
        fields.set_choice("sweep", kDistortionNames, swept_);
    }
    void restore(const SavedFields& fields, bool /*is_shown*/) override {
        swept_ = fields.choice("sweep", kDistortionNames, DistortionKind::ShiftX);
    }

private:
    Document& document_;
    Sweeper sweeper_;
    DistortionKind swept_ = DistortionKind::ShiftX;
};

}  // namespace convscope::app
