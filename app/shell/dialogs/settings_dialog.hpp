#pragma once

#include <string>

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// How pictures are prepared for the model and how its output is read, beside what is then fed.
/// Every change takes effect at once.
class SettingsDialog {
public:
    static constexpr Point kSize{840, 596};

    void draw(Frame& frame, Rect area);
    void reset() { *this = {}; }

private:
    void draw_size(Frame& frame, Rect row, ModelSettings& settings);
    void draw_framing(Frame& frame, Rect& column, ModelSettings& settings);
    void draw_values(Frame& frame, Rect& column, ModelSettings& settings);
    void fill_fields(const Model& model, const Preprocessing& steps);

    std::string size_;
    std::string resize_;
    std::string range_;
    std::string mean_;
    std::string deviation_;
    /// ImGui keeps its own copy of a field's text, so a field changed from outside needs a new id.
    int fields_id_ = 0;
};

}  // namespace convscope::app
