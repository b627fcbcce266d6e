#pragma once

#include <set>

#include "app/shell/workspace.hpp"
#include "app/widgets/network/frame.hpp"
#include "app/widgets/progress_row.hpp"

namespace convscope::app {

/// The choices for a figure, which stay until the next one, and the progress of its export.
class FigureDialog {
public:
    static constexpr Point kSize{560, 440};
    static constexpr Point kProgressSize{480, 104};

    void draw(Frame& frame, Workspace& workspace, Rect area);
    void draw_progress(Frame& frame, FigureExport& job, Rect area);

private:
    enum class Subject : std::uint8_t { View, Animation, Methods };
    enum class Format : std::uint8_t { Png, Svg, Pdf };
    enum class Background : std::uint8_t { White, Clear };

    void draw_subject(Frame& frame, Workspace& workspace, const Rect& row);
    void draw_methods(Frame& frame, Rect area);
    FigureRequest request_for(const Frame& frame) const;
    void choose_file(Frame& frame, Workspace& workspace) const;

    Subject subject_ = Subject::View;
    Format format_ = Format::Png;
    Background background_ = Background::White;
    std::string title_;
    PictureSize size_ = FigureStyle::kUsual;
    int scale_ = 2;
    std::set<std::string_view> methods_{"gradcam", "layercam", "guided", "integrated"};
    int pictures_ = 3;
    ProgressRow progress_;
};

}  // namespace convscope::app
