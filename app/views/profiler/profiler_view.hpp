#pragma once

#include "app/views/profiler/variant_profile.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The kernel that makes the chosen layer: its figures, its variants, and the roofline.
class ProfilerView final : public View {
public:
    explicit ProfilerView(const ViewContext& context) : context_(context) {}

    const VariantProfile& profile() const { return profile_; }

    void draw(Frame& frame, Rect area) override;
    void update(bool is_shown) override;
    void on_new_model() override { profile_.restart(); }
    bool is_busy() const override { return profile_.is_running(); }

private:
    ViewContext context_;
    VariantProfile profile_{context_.document};
};

}  // namespace convscope::app
