#pragma once

#include "app/shell/dialogs/file_dialog.hpp"
#include "app/shell/dialogs/search_dialog.hpp"
#include "app/shell/dialogs/settings_dialog.hpp"
#include "app/shell/editor_card.hpp"
#include "app/shell/figure_dialog.hpp"
#include "app/shell/panels/channel_panel.hpp"
#include "app/shell/panels/class_panel.hpp"
#include "app/shell/panels/input_panel.hpp"
#include "app/shell/panels/layer_strip.hpp"
#include "app/shell/panels/output_panel.hpp"
#include "app/shell/panels/prompt_panel.hpp"
#include "app/shell/splitters.hpp"
#include "app/shell/workspace.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// Shares the window out among the panels.
class Layout {
public:
    /// In points. Below it the layout is cut off.
    static constexpr Point kLeastSize{1060, 600};

    explicit Layout(Workspace& workspace) : workspace_(workspace) {}

    void draw(Frame& frame, const Atlas& atlas, double frame_seconds);

private:
    /// Each takes its place from `rest`.
    void draw_strip(Frame& frame, Rect& rest);
    void draw_timings_below(Frame& frame, Rect& rest);
    /// Returns the middle panel's place.
    Rect draw_model(Frame& frame, Rect rest);
    void draw_middle(Frame& frame, Rect area);
    void draw_subject(Frame& frame, const Rect& place);
    void draw_dialog(Frame& frame);

    Workspace& workspace_;
    Splitters splitters_;
    EditorCard editor_;
    LayerStrip strip_;
    InputPanel input_;
    ChannelPanel channel_;
    ClassPanel class_;
    FigureDialog figure_;
    FileDialog files_;
    OutputPanel output_;
    PromptPanel prompt_;
    SearchDialog search_;
    SettingsDialog settings_;
    Dialog last_dialog_ = Dialog::None;
    std::string last_model_;
};

}  // namespace convscope::app
