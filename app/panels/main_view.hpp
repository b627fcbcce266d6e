#pragma once

#include "app/panels/channel_panel.hpp"
#include "app/panels/file_dialog.hpp"
#include "app/panels/input_panel.hpp"
#include "app/panels/layer_panel.hpp"
#include "app/panels/layer_strip.hpp"
#include "app/panels/output_panel.hpp"
#include "app/panels/prompt_panel.hpp"
#include "app/panels/search_dialog.hpp"
#include "app/panels/settings_dialog.hpp"
#include "app/panels/train_view.hpp"
#include "app/ui/frame.hpp"

namespace convscope::app {

/// Shares the window out among the panels.
class MainView {
public:
    /// In points. Below it the layout is cut off.
    static constexpr Point kLeastSize{1060, 600};

    void draw(Frame& frame, const Atlas& atlas, double frame_seconds);

private:
    /// Returns the middle panel's place.
    Rect draw_model(Frame& frame, Rect rest);
    void draw_middle(Frame& frame, const Rect& area);

    void draw_dialog(Frame& frame);

    LayerStrip strip_;
    InputPanel input_;
    LayerPanel layer_;
    TrainView train_;
    ChannelPanel channel_;
    FileDialog files_;
    OutputPanel output_;
    PromptPanel prompt_;
    SearchDialog search_;
    SettingsDialog settings_;
    Dialog last_dialog_ = Dialog::None;
    std::string last_model_;
};

}  // namespace convscope::app
