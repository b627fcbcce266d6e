#pragma once

#include "app/shell/dialogs/file_dialog.hpp"
#include "app/shell/dialogs/search_dialog.hpp"
#include "app/shell/dialogs/settings_dialog.hpp"
#include "app/shell/panels/channel_panel.hpp"
#include "app/shell/panels/input_panel.hpp"
#include "app/shell/panels/layer_strip.hpp"
#include "app/shell/panels/output_panel.hpp"
#include "app/shell/panels/prompt_panel.hpp"
#include "app/views/train/train_view.hpp"
#include "app/widgets/network/frame.hpp"
#include "app/widgets/network/layer_header.hpp"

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
