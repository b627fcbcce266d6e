#pragma once

#include "app/widgets/ui.hpp"

namespace convscope::app {

/// What the controls keep from one frame to the next.
struct UiMemory {
    /// A number field that has the focus, or is about to.
    struct Number {
        std::string text;
        std::string first_text;
        int frames_to_focus = 0;  ///< How much longer it waits for the focus.
        int frame = 0;            ///< The last in which it was drawn.
    };
    /// Two for a frame, when a click leads from one to another.
    std::map<ImGuiID, Number> numbers;

    /// The slider that was last pressed, and its value before that.
    ImGuiID slider = 0;
    float value_before_press = 0;

    /// The line breaks that only wrap the active text box, counted in its characters.
    std::vector<int> soft_breaks;

    std::vector<Clipping> menu;
    bool opens_menu = false;
    int menu_frame = 0;

    bool is_typing = false;
    bool field_keeps_keys = false;
};

}  // namespace convscope::app
