#pragma once

#include "app/shell/dialogs/file_browser.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// Opens an image, a folder or a model, or names a file to save.
class FileDialog {
public:
    static constexpr Point kSize{640, 500};

    void draw(Frame& frame, Rect area);

    /// Call once the dialog has closed.
    void reset() { browser_.reset(); }

private:
    FileBrowser& browser_for(const Frame& frame);
    /// Each returns whether the user has asked to go ahead.
    bool draw_entries(Ui& ui, const Rect& area, FileBrowser& browser);
    bool draw_field(Ui& ui, const Rect& area, FileBrowser& browser);

    std::optional<FileBrowser> browser_;
    Path last_folder_ = ".";
    /// ImGui keeps its own copy of a field's text, so a field changed from outside needs a new id.
    int field_id_ = 0;
    int focused_id_ = -1;
    bool has_new_enter_ = false;
};

}  // namespace convscope::app
