#pragma once

#include <exception>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "app/widgets/painter.hpp"

namespace convscope::app {

/// Where each control was in the last frame, by id. It lets tests click on the real window.
using Landmarks = std::map<std::string, Rect>;

struct Touch {
    bool hovered = false;
    bool clicked = false;
};

struct Choice {
    std::string_view label;
    std::string_view tip;
};

/// One option of a segmented control. Tests find it by its id, whatever its label says.
struct Segment {
    std::string_view id;
    std::string_view label;
    std::string_view tip;
};

/// One row of a drop-down menu.
struct MenuEntry {
    std::string id;
    std::string label;
    std::string_view tip;
    bool is_chosen = false;
    bool is_indented = false;
};

/// What a slider can be set to, in the units that its label shows.
struct SliderRange {
    float low = 0;
    float high = 1;
    float step = 0;                  ///< Dragging gives multiples of it, unless it is zero.
    bool is_logarithmic = false;     ///< `low` must be above zero.
    std::span<const float> notches;  ///< If there are any, dragging gives only these, ascending.
    std::optional<float> most;       ///< The most that can be typed, if that is above `high`.
};

/// Something for the clipboard: text, or a part of the window as a picture.
struct Clipping {
    std::string what;  ///< As in "Copy row" and "Copied the row".
    std::string text;
    std::optional<Rect> picture;
};

struct UiMemory;

/// The window's controls. Each is given its rect, and an id that is never the user's text.
class Ui : public Painter {
public:
    Ui(const Painter& painter, Landmarks& landmarks, std::span<const std::string> keys,
       UiMemory& memory);
    /// After the last panel of the frame.
    void finish();

    /// Whether the key was pressed since the last frame. A number field or a text box that is being
    /// typed in keeps every key to itself.
    bool pressed(std::string_view key) const;
    /// 1 for Down, -1 for Up.
    int arrow_step() const { return (pressed("Down") ? 1 : 0) - (pressed("Up") ? 1 : 0); }

    /// A card; `draw` is given the area inside its padding.
    void panel(const char* id, const Rect& rect, const std::function<void(Rect)>& draw);
    /// A card in the middle of the window that blocks the rest. Call it in each frame it is open.
    void dialog(const char* id, Point size_points, const std::function<void(Rect)>& draw);
    /// `draw` is given the content's rect, wherever it has scrolled to.
    void scrolling(const std::string& id, const Rect& rect, Point content,
                   const std::function<void(Rect)>& draw);

    Touch area(const std::string& id, const Rect& rect, bool takes_right_button = false);
    /// One line, with a tooltip that holds all of it if it is cut short.
    void text_or_tip(const std::string& id, const Rect& rect, std::string_view words, Font font,
                     Colour colour);
    /// Takes one line from the top of `area`, or two if the words need them.
    void sentence(const std::string& id, Rect& area, std::string_view words, Colour colour);
    /// An area that lights up under the cursor, or stays lit if it is selected.
    Touch row(const std::string& id, const Rect& rect, bool is_selected);
    bool button(const std::string& id, const Rect& rect, const Choice& choice,
                bool is_enabled = true);
    bool main_button(const std::string& id, const Rect& rect, std::string_view label,
                     bool is_enabled = true);

    /// A button that opens a menu below itself. Returns the entry that was clicked.
    std::optional<int> drop_down(const std::string& id, const Rect& rect, const Choice& words,
                                 std::span<const MenuEntry> entries);

    void checkbox(const std::string& id, Rect rect, std::string_view label, bool& is_ticked);

    /// Two arrows from the right of `row`. Returns -1 or 1 for a click, and otherwise 0.
    int stepper(const std::string& id, Rect& row, std::string_view what, bool is_enabled);

    float segments_width(std::span<const Segment> choices) const;
    /// One of a few, side by side. `value` is an enum whose order is that of `choices`.
    template <class Enum>
    void segments(const std::string& id, const Rect& rect, std::span<const Segment> choices,
                  Enum& value) {
        const auto lit = static_cast<int>(value);
        value = static_cast<Enum>(clicked_segment(id, rect, choices, lit).value_or(lit));
    }
    std::optional<int> clicked_segment(const std::string& id, Rect rect,
                                       std::span<const Segment> choices, int chosen);

    /// A bar that is dragged, with its label on it. A double click or Ctrl+click makes it a number
    /// field. Returns the new value.
    float slider(const std::string& id, const Rect& rect, const Choice& words, float value,
                 const SliderRange& range);
    int slider(const std::string& id, const Rect& rect, std::string_view label, int value, int low,
               int high, std::optional<int> most_typed = std::nullopt);

    /// Gives the number on Enter or on being left, unless it is not a finite one or Escape was
    /// pressed. `takes_focus` is for one frame, and selects the text.
    std::optional<float> number_field(const std::string& id, const Rect& rect, float value,
                                      bool takes_focus = false);
    /// Whether that number field, in this panel, has the focus or is about to.
    bool is_editing(const std::string& id) const;
    /// Returns whether Enter was pressed in it.
    bool text_field(const std::string& id, const Rect& rect, const char* hint, std::string& text,
                    bool takes_focus = false, bool selects_all = false);
    /// A dialog's only field, for which Enter counts even if it has lost the focus.
    bool text_field(const Rect& rect, const char* hint, std::string& text, bool takes_focus,
                    bool selects_all = false);
    /// Several lines, wrapped. Escape leaves it, and keeps the text. Returns whether that changed.
    bool text_box(const std::string& id, const Rect& rect, const char* hint, std::string& text,
                  bool takes_focus = false);

    /// These fill the clipboard after this frame, and a notice says so.
    void copy(std::string text, std::string what = "value");
    void copy_picture(const Rect& rect);
    /// A panel offers what is under the cursor, and Ctrl+C copies the frame's last offer.
    void offer_copy(std::string_view text, std::string_view what = "value");
    /// If it is under the cursor.
    void offer_picture(const Rect& rect);
    /// Ctrl+C copies the first of these, and a right click opens a menu of them all.
    void offer_copy_menu(const std::function<std::vector<Clipping>()>& make);
    /// Whether Ctrl+C was pressed outside a field.
    bool wants_copy() const;
    /// What this frame has copied so far.
    const std::optional<Clipping>& copied() const { return copied_; }
    /// Whether the cursor is over the rect, in this panel, with no menu or dialog in the way.
    static bool is_under_cursor(const Rect& rect);

    void tooltip(std::string_view title, std::string_view body = {});

    /// What a panel threw, as when it read from a GPU that has failed. The others are drawn.
    const std::exception_ptr& fault() const { return fault_; }

    /// Records the ImGui item that was just made.
    void mark_last_item(const std::string& id);
    void mark(const std::string& id, const Rect& rect) { landmarks_[id] = rect; }

private:
    void draw_guarded(const std::function<void(Rect)>& draw, const Rect& rect);
    float segment_width(const Segment& choice) const;
    void draw_copy_menu();

    Landmarks& landmarks_;
    std::span<const std::string> keys_;
    UiMemory& memory_;
    bool was_typing_;  ///< When the frame began, and so when its keys were pressed.
    bool hides_keys_;
    std::optional<Clipping> copied_;
    std::exception_ptr fault_;
};

}  // namespace convscope::app
