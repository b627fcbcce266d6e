#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "app/core/format.hpp"
#include "app/views/explain/explain_view.hpp"
#include "app/widgets/picture_row.hpp"

namespace convscope::app {
namespace {

constexpr std::array<Segment, 3> kQuestions{
    {{"where", "Where it looked", "The places in the input that speak for a class"},
     {"channel", "What a channel likes", "The patterns that the chosen channel responds to"},
     {"change", "What would change its mind", "The places that the answer cannot do without"}}};
constexpr std::array<Segment, 2> kSubjects{
    {{"class", "Class", "Explain a class (B)"},
     {"channel", "Channel", "Explain the chosen channel (B)"}}};
constexpr std::array<Segment, 2> kLayers{
    {{"class", "Last maps", "Use the last maps that feed the output (B)"},
     {"channel", "This layer", "Use the chosen layer's maps (B)"}}};

std::optional<int> pick_option(Ui& ui, Rect& row, const MethodOption& option, int value) {
    const std::string_view chosen = option.names[value - 1];
    std::vector<MenuEntry> entries;
    for (const std::string_view each : option.names)
        entries.push_back(
            {fmt::format("{}.{}", option.name, each), std::string(each), "", each == chosen});
    return ui.drop_down(std::string(option.name), row.cut_left(ui.px(120), ui.px(kGap)),
                        {fmt::format("{}: {}", option.title, chosen), option.help}, entries);
}

void draw_footnotes(Ui& ui, Rect row, const Figure& explanation) {
    for (const auto& [rgb, label] : explanation.legend) {
        if (row.width < ui.px(50)) break;
        const Rect swatch = row.cut_left(ui.px(10), ui.px(5));
        ui.fill(swatch.fit(1), IM_COL32(rgb[0], rgb[1], rgb[2], 255), 2);
        row.cut_left(ui.text(row, label, Font::Small, ui.colours.muted), ui.px(kPadding));
    }
    const std::vector<std::string>& warnings = explanation.warnings;
    if (warnings.empty()) return;
    constexpr std::size_t kMostListed = 12;
    ui.text(row,
            warnings.size() == 1 ? warnings[0]
                                 : fmt::format("{}, and {} more", warnings[0], warnings.size() - 1),
            Font::Small, ui.colours.error);
    if (ui.area("explain.warnings", row).hovered) {
        ui.tooltip({}, fmt::format("{}", fmt::join(std::span(warnings).first(
                                                       std::min(warnings.size(), kMostListed)),
                                                   "; ")));
    }
}

}  // namespace

void ExplainView::draw_method_choice(Frame& frame, Rect row) {
    Ui& ui = frame.ui;
    const Question question = choices.method->question;
    std::vector<const ExplainMethod*> methods;
    for (const ExplainMethod& method : explain_methods()) {
        if (method.question != question || !method.variant_of.empty() ||
            method.obstacle_for(frame.scene.model()))
            continue;
        const bool is_cam = method.target == TargetKind::ClassAtLayer;
        auto place = methods.insert(is_cam ? methods.begin() : methods.end(), &method);
        for (const ExplainMethod& variant : explain_methods()) {
            if (variant.variant_of == method.name) place = methods.insert(place + 1, &variant);
        }
    }
    std::vector<MenuEntry> entries;
    entries.reserve(methods.size());
    for (const ExplainMethod* method : methods)
        entries.push_back({fmt::format("method.{}", method->name), std::string(method->title),
                           method->summary, method == choices.method, !method->variant_of.empty()});
    const Rect questions =
        row.cut_left(std::min(ui.segments_width(kQuestions), row.width - ui.px(118)), ui.px(kGap));
    if (entries.size() > 1) {
        if (const auto clicked =
                ui.drop_down("method", row.cut_left(ui.px(110)),
                             {choices.method->title, "Other methods for this question"}, entries))
            choices.method = methods[*clicked];
    }
    const auto asked =
        ui.clicked_segment("question", questions, kQuestions, static_cast<int>(question));
    if (asked && static_cast<Question>(*asked) != question) ask(static_cast<Question>(*asked));
}

void ExplainView::draw_contrast_choice(Frame& frame, Rect& row) {
    const Model& model = frame.scene.model();
    const std::optional<int> own = own_class();
    const bool has_contrast = choices.versus && choices.versus != own;
    std::vector<std::optional<int>> classes{std::nullopt};
    std::vector<MenuEntry> entries{{"versus.none", "No contrast", "", !has_contrast}};
    for (const int other : leading_classes()) {
        if (other == own) continue;
        entries.push_back({fmt::format("versus.{}", classes.size()), model.label(other), "",
                           other == choices.versus});
        classes.emplace_back(other);
    }
    if (entries.size() == 1 && !has_contrast) return;
    const std::string label =
        has_contrast ? "Not " + model.label(choices.versus.value()) : "Why not…";
    if (const auto clicked = frame.ui.drop_down(
            "versus", row.cut_left(frame.ui.px(has_contrast ? 130 : 92), frame.ui.px(kGap)),
            {label, "Explain why this class, and not another"}, entries))
        choices.versus = classes[*clicked];
}

void ExplainView::draw_options(Frame& frame, Rect row) {
    Ui& ui = frame.ui;
    if (has_subject_choice()) {
        const auto& labels =
            choices.method->target == TargetKind::ClassAtLayer ? kLayers : kSubjects;
        ui.segments("subject", row.cut_left(ui.segments_width(labels), ui.px(kGap)), labels,
                    choices.subject);
    }
    const Task task = frame.scene.model().task;
    if (explains_class() &&
        (task == Task::Detect || task == Task::Segment || task == Task::Embed)) {
        if (ui.button("explain.target", row.cut_left(ui.px(116), ui.px(kGap)),
                      {"Choose a target…", "A box, a class, a region or another picture"}))
            frame.commands.run("view.result");
    } else if (explains_class() &&
               ui.button("explain.class", row.cut_left(ui.px(96), ui.px(kGap)),
                         {"Find a class…", "Or click one among the predictions (Ctrl+F)"})) {
        frame.commands.run("class.find");
    }
    if (can_contrast()) draw_contrast_choice(frame, row);
    if (choices.method->input == ExplainInput::Photos &&
        ui.button("explain.folder", row.cut_left(ui.px(120)),
                  {"Folder to scan…",
                   "By default the open folder is scanned, or else the samples (Ctrl+T)"})) {
        frame.commands.run("explain.photos");
    }
    const Model& model = frame.scene.model();
    ExplainRequest current;
    current.options = choices.options;
    for (const MethodOption& option : choices.method->options) {
        if (option.title.empty()) continue;
        const std::string name(option.name);
        const int value = option.value_in(current, model);
        if (!option.names.empty()) {
            if (const auto picked = pick_option(ui, row, option, value))
                choices.options[name] = *picked + 1;
            continue;
        }
        const int chosen = ui.slider(name, row.cut_left(ui.px(130), ui.px(kGap)),
                                     fmt::format("{} {}", option.title, value), value, 1,
                                     option.slider_end_for(model));
        if (chosen != value) choices.options[name] = chosen;
    }
}

void ExplainView::draw_progress(Frame& frame, Rect& row) {
    Ui& ui = frame.ui;
    const double progress = explainer_.progress();
    if (progress < last_progress_ || !explainer_.is_running()) {
        time_left_ = {};
        estimate_.clear();
    }
    if (std::exchange(last_progress_, progress) < progress) estimate_ = time_left_.at(progress);
    if (progress >= 1) return;
    const Rect button = row.cut_right(ui.px(60), ui.px(kGap));
    if (!explainer_.is_running()) {
        if (ui.button("explain.restart", button, {"Restart", "Run it again (F5)"}))
            frame.commands.run("explain.restart");
    } else if (ui.button("explain.stop", button, {"Stop", "Keep what there is so far (Escape)"})) {
        frame.commands.run("explain.stop");
    }
    Rect bar = row.cut_right(ui.px(90), ui.px(kPadding));
    bar = {bar.left, bar.centre().y - ui.px(3), bar.width, ui.px(6)};
    ui.fill(bar, ui.colours.control, 3);
    bar.width = std::max(bar.width * static_cast<float>(progress), bar.height);
    ui.fill(bar, ui.colours.accent, 3);
    if (!estimate_.empty())
        ui.text(row.cut_right(ui.px(70)), estimate_, Font::Small, ui.colours.muted, Align::Right);
}

void ExplainView::draw(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    if (!Ui::is_figure()) {
        area.cut_top(ui.px(6));
        draw_method_choice(frame, area.cut_top(ui.px(kControlHeight), ui.px(4)));
        Rect controls = area.cut_bottom(ui.px(kControlHeight), ui.px(4));
        draw_progress(frame, controls);
        draw_options(frame, controls);
    }
    const bool is_of_unit = choices.method->target == TargetKind::Unit;
    ui.sentence(
        "explanation", area,
        std::string(choices.method->summary) +
            Ui::advice(is_of_unit ? " Click a value in the map on the right to choose it." : ""),
        ui.colours.muted);
    area.cut_top(ui.px(4));

    const std::shared_ptr<const Figure> shown = shown_figure();
    if (const std::string& refusal = explainer_.refusal(); !refusal.empty()) {
        const float width = std::min(area.width, ui.px(460));
        const Point size = ui.paragraph_size(refusal, Font::Body, width);
        const Point corner = area.centre() - size * 0.5F;
        ui.paragraph({std::round(corner.x), std::round(corner.y), width, size.y}, refusal,
                     Font::Body, ui.colours.muted);
        return;
    }
    if (!shown) return;
    ui.text(area.cut_top(ui.px(22), ui.px(4)), shown->summary, Font::Strong, ui.colours.text,
            Align::Centre);
    if (!shown->legend.empty() || !shown->warnings.empty())
        draw_footnotes(ui, area.cut_bottom(ui.px(20)), *shown);
    draw_picture_row(ui, frame.textures, area, shown, shown->pictures);
}

}  // namespace convscope::app
