#include "app/shell/figure_dialog.hpp"

#include <fmt/core.h>

#include "engine/explain/methods/registry.hpp"
#include "engine/figures/method_grid.hpp"

namespace convscope::app {
namespace {

constexpr std::array<Segment, 3> kFigureSubjects{
    {{"view", "This view", "The middle of the window, without its controls"},
     {"animation", "Its animation",
      "A GIF of the training, the sweep, the synthesis or the sliding filter"},
     {"methods", "Methods by pictures",
      "A column for each method, and a row for each picture from this one on"}}};
constexpr std::array<Segment, 3> kFigureFormats{
    {{"png", "PNG", "Pixels, for slides and the web"},
     {"svg", "SVG", "Vectors, with text that can be edited"},
     {"pdf", "PDF", "Vectors, with the font embedded"}}};
constexpr std::array<std::string_view, 3> kFigureExtensions{".png", ".svg", ".pdf"};
constexpr std::array<Segment, 2> kBackgrounds{
    {{"white", "White", "On white"}, {"clear", "Clear", "With no background"}}};

}  // namespace

void FigureDialog::draw_subject(Frame& frame, Workspace& workspace, const Rect& row) {
    std::vector subjects{Subject::View};
    if (workspace.shown().view->animation()) subjects.push_back(Subject::Animation);
    if (frame.scene.model().takes_images() && frame.scene.model().has_classes())
        subjects.push_back(Subject::Methods);
    std::vector<Segment> segments(subjects.size());
    std::ranges::transform(subjects, segments.begin(),
                           [](Subject each) { return kFigureSubjects[static_cast<int>(each)]; });
    auto chosen = static_cast<int>((std::ranges::find(subjects, subject_) - subjects.begin()) %
                                   std::ssize(subjects));
    frame.ui.segments("figure.subject",
                      {row.left, row.top, frame.ui.segments_width(segments), row.height}, segments,
                      chosen);
    subject_ = subjects[chosen];
}

void FigureDialog::draw_methods(Frame& frame, Rect area) {
    constexpr int kColumns = 3;
    Ui& ui = frame.ui;
    Rect row;
    int count = 0;
    for (const ExplainMethod& method : explain_methods()) {
        if (!MethodGrid::takes(method, frame.scene.model())) continue;
        if (count++ % kColumns == 0) row = area.cut_top(ui.px(24));
        bool is_chosen = methods_.contains(method.name);
        ui.checkbox(fmt::format("figure.{}", method.name), row.cut_left(area.width / kColumns),
                    method.title, is_chosen);
        methods_.erase(method.name);
        if (is_chosen) methods_.insert(method.name);
    }
}

FigureRequest FigureDialog::request_for(const Frame& frame) const {
    FigureRequest request;
    FigureStyle& style = request.style;
    if (!title_.empty()) style.title = title_;
    style.size = size_;
    if (subject_ == Subject::Animation) return request;
    style.scale = scale_;
    style.is_clear = background_ == Background::Clear;
    if (subject_ != Subject::Methods) return request;
    style.size.reset();
    for (const ExplainMethod& method : explain_methods()) {
        if (methods_.contains(method.name) && MethodGrid::takes(method, frame.scene.model()))
            request.methods.push_back(&method);
    }
    const Playlist& playlist = frame.document.playlist();
    for (int i = 0; i < std::min(pictures_, playlist.size()); ++i)
        request.pictures.push_back(playlist.files()[(playlist.position() + i) % playlist.size()]);
    return request;
}

void FigureDialog::choose_file(Frame& frame, Workspace& workspace) const {
    const auto start = [&workspace, request = request_for(frame)](const Path& file) mutable {
        request.file = file;
        try {
            workspace.figure_export.start(request);
            workspace.dialogs.open = Dialog::Exporting;
        } catch (const InputError& error) {
            workspace.document.report(error);
        }
    };
    frame.dialogs.choose_file(
        {"Export the figure",
         FileRequest::Kind::Save,
         {subject_ == Subject::Animation ? ".gif" : kFigureExtensions[static_cast<int>(format_)]},
         start,
         fmt::format("{}-{}", Path(frame.scene.input_name()).stem().native(),
                     subject_ == Subject::Methods ? "methods" : frame.view.id)});
}

void FigureDialog::draw(Frame& frame, Workspace& workspace, Rect area) {
    Ui& ui = frame.ui;
    const auto row = [&](std::string_view label, float height = kControlHeight) {
        Rect line = area.cut_top(ui.px(height), ui.px(10));
        ui.text(line.cut_left(ui.px(100)), label, Font::Body, ui.colours.muted);
        return line;
    };
    ui.text(area.cut_top(ui.px(24), ui.px(14)), "Export as a figure", Font::Title, ui.colours.text);
    Rect buttons = area.cut_bottom(ui.px(28), ui.px(kGap));
    draw_subject(frame, workspace, row("Of"));
    ui.text_field("figure.title", row("Title", 28), "The usual one", title_);
    Rect line = row(subject_ == Subject::Methods ? "Pictures" : "Size");
    if (subject_ == Subject::Methods) {
        const int most = std::clamp(frame.document.playlist().size(), 1, MethodGrid::kMostPictures);
        pictures_ = std::min(pictures_, most);
        pictures_ = ui.slider("figure.pictures", line.cut_left(ui.px(160)),
                              fmt::format("{} from this one", pictures_), pictures_, 1, most);
    } else {
        const auto side = [&](const char* id, std::string_view name, int& points, int least) {
            const SliderRange range{.low = 1.0F * least, .high = 2400, .step = 20, .most = 4096};
            points = static_cast<int>(
                ui.slider(id, line.cut_left(ui.px(160), ui.px(kGap)),
                          {fmt::format("{} {}", name, points), "In points, of 1/96 inch."},
                          1.0F * points, range));
        };
        side("figure.width", "Width", size_.width, FigureStyle::kSmallest.width);
        side("figure.height", "Height", size_.height, FigureStyle::kSmallest.height);
    }
    if (subject_ != Subject::Animation) {
        line = row("Format");
        ui.segments("figure.format",
                    line.cut_left(ui.segments_width(kFigureFormats), ui.px(kPadding)),
                    kFigureFormats, format_);
        if (format_ == Format::Png)
            scale_ = ui.slider("figure.scale", line.cut_left(ui.px(160)),
                               fmt::format("{} dpi", 96 * scale_), scale_, 1, 4);
        ui.segments("figure.background",
                    row("Background").cut_left(ui.segments_width(kBackgrounds)), kBackgrounds,
                    background_);
    }
    if (subject_ == Subject::Methods) {
        const Rect first = row("Methods");
        draw_methods(frame, {first.left, first.top, first.width, area.bottom() - first.top});
    }
    const bool is_complete = subject_ != Subject::Methods || !request_for(frame).methods.empty();
    if (ui.main_button("figure.save", buttons.cut_right(ui.px(96), ui.px(kGap)), "Save…",
                       is_complete))
        choose_file(frame, workspace);
    if (ui.button("dialog.cancel", buttons.cut_right(ui.px(84)), {"Cancel"}))
        frame.dialogs.open = Dialog::None;
}

void FigureDialog::draw_progress(Frame& frame, FigureExport& job, Rect area) {
    Ui& ui = frame.ui;
    ui.text(area.cut_top(ui.px(24), ui.px(14)), "Exporting " + job.file().filename().string(),
            Font::Title, ui.colours.text);
    Rect row = area.cut_top(ui.px(kControlHeight));
    if (progress_.draw(ui, "figure.stop", row, job.progress(), true) || !job.is_running())
        frame.dialogs.open = Dialog::None;
    ui.text(row, "It waits for all that it shows.", Font::Small, ui.colours.muted);
}

}  // namespace convscope::app
