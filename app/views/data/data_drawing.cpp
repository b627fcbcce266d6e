#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/views/data/data_tables.hpp"
#include "app/views/data/data_view.hpp"
#include "app/widgets/network/layer_header.hpp"

namespace convscope::app {
namespace {

// In the enums' orders.
constexpr std::array<Segment, 5> kDataTabs{
    {{"matrix", "Matrix", "The confusion matrix"},
     {"classes", "Classes", "Each class's precision and recall"},
     {"pairs", "Confused", "The classes that are most often taken for each other"},
     {"map", "Map", "The pictures by the chosen layer's features (PCA)"},
     {"channels", "Channels", "The chosen layer's dead and saturated channels"}}};
constexpr std::array<Segment, 3> kAnswerSegments{{{"all", "All", "Right and wrong"},
                                                  {"right", "Right", "The top class is the label"},
                                                  {"wrong", "Wrong", "The mistakes"}}};
constexpr std::array<Segment, 5> kSortings{
    {{"file", "File", "In the order of the files"},
     {"loss", "Loss", "The worst mistakes first, by cross-entropy"},
     {"confidence", "Confidence", "The most confident first"},
     {"channel", "Channel", "The chosen channel's strongest mean response first"},
     {"nearest", "Nearest",
      "The open picture's nearest neighbours in the chosen layer, by cosine similarity"}}};

/// Those of `all` that are `offered`, from the left of `row`.
template <class Enum>
void draw_some_segments(Ui& ui, const std::string& id, Rect& row, std::span<const Segment> all,
                        const std::vector<Enum>& offered, Enum shown, Enum& chosen) {
    std::vector<Segment> some(offered.size());
    std::ranges::transform(offered, some.begin(),
                           [&](Enum each) { return all[static_cast<int>(each)]; });
    const auto lit = static_cast<int>(std::ranges::find(offered, shown) - offered.begin());
    const Rect place = row.cut_left(std::min(ui.segments_width(some), row.width), ui.px(kGap));
    if (const std::optional<int> clicked = ui.clicked_segment(id, place, some, lit))
        chosen = offered[*clicked];
}

std::string filter_words(const DataPanel& panel) {
    const DataFilter& filter = panel.filter;
    std::string words = counted(std::ssize(panel.listing->items), "picture");
    if (filter.label) words += " of " + panel.name_of(*filter.label);
    if (filter.predicted) words += " taken for " + panel.name_of(*filter.predicted);
    return filter.lassoed ? words + " in the lasso" : words;
}

}  // namespace

void DataView::draw_title(Frame& frame, Rect row) {
    Ui& ui = frame.ui;
    if (ui.button("data.open", row.cut_right(ui.px(60), ui.px(kGap)),
                  {"Open…", "A folder with a folder for each class, a CSV list, or an IDX file"}))
        frame.commands.run("data.open");
    const Scores& scores = scoring_.latest();
    if (set_.get() && scoring_.error().empty() && !scores.is_complete() &&
        progress_.draw(ui, "data.stop", row, 1.0 * scores.done / set_.get()->dataset.size(),
                       scoring_.is_running()))
        scoring_.is_running() ? scoring_.stop() : scoring_.resume();
    ui.text(row, set_.name(), Font::Title, ui.colours.text);
}

void DataView::draw_summary(Frame& frame, Rect& area) {
    constexpr int kTop = 5;
    Ui& ui = frame.ui;
    const OpenedSet& set = *set_.get();
    const Scores& scores = listing()->scores;
    std::string words = (scores.is_complete() ? "" : format_count(scores.done) + " of ") +
                        counted(set.dataset.size(), "picture");
    if (const std::optional<Evaluation>& result = listing()->evaluation) {
        words += fmt::format(" · top-1 {:.1f}%", 100 * result->top1);
        if (frame.scene.model().class_count() > kTop)
            words += fmt::format(" · top-5 {:.1f}%", 100 * result->top5);
        words += " · mean loss " + format_value(result->loss);
    } else if (!set.why_unlabelled.empty()) {
        words += ". Their labels are not used: " + set.why_unlabelled;
    } else if (frame.scene.model().gives_classes()) {
        words +=
            ", with no labels. A folder for each class, a CSV list or an IDX file also gives the "
            "mistakes.";
    }
    if (!frame.scene.edits.ablations.empty())
        words += fmt::format(" · with {} changed",
                             counted(std::ssize(frame.scene.edits.ablations), "channel"));
    if (scores.left_out > 0)
        words +=
            fmt::format(" · {} left out, such as {}", scores.left_out, scoring_.first_skipped());
    Rect row = area.cut_top(ui.px(set.needs_folder_order ? kControlHeight : 18), ui.px(kGap));
    if (set.needs_folder_order) {
        if (ui.button("data.by_name", row.cut_right(ui.px(104), ui.px(4)),
                      {"By sorted name", "0, 1, 10, 2, as torchvision's ImageFolder has it"}))
            frame.selection.folder_order = FolderOrder::Name;
        if (ui.button("data.by_number", row.cut_right(ui.px(80), ui.px(kGap)),
                      {"By number", "The folder 10 holds class 10"}))
            frame.selection.folder_order = FolderOrder::Number;
        words = "The folders are numbers. In which order did training take them as classes?";
    }
    ui.text_or_tip("data.summary", row, words, Font::Small,
                   listing()->evaluation ? ui.colours.text : ui.colours.muted);
}

void DataView::draw_tab(const DataPanel& panel, Rect area) {
    Ui& ui = panel.frame.ui;
    Rect row = area.cut_top(ui.px(kControlHeight), ui.px(kGap));
    std::vector tabs{DataTab::Map, DataTab::Channels};
    if (has_labels())
        tabs.insert(tabs.begin(), {DataTab::Matrix, DataTab::Classes, DataTab::Pairs});
    draw_some_segments(ui, "data.tab", row, kDataTabs, tabs, shown_tab(), tab);
    const Scores layer = features();
    switch (shown_tab()) {
        case DataTab::Matrix: return matrix_.draw(panel, area);
        case DataTab::Classes: return draw_class_table(panel, area, class_search_);
        case DataTab::Pairs: return draw_confused_pairs(panel, area);
        case DataTab::Map:
            if (!layer.arrays || !map_.result() || map_.key().value().first != layer.arrays) break;
            return scatter_.draw(panel, area, map_.result());
        case DataTab::Channels:
            if (!layer.arrays) break;
            if (draw_channel_table(panel.frame, area, layer)) sorting = Sorting::Channel;
            return;
    }
    draw_message(ui, area, "Finding this layer's features…");
}

void DataView::draw_filters(const DataPanel& panel, Rect& area) {
    Ui& ui = panel.frame.ui;
    const Model& model = panel.frame.scene.model();
    if (!model.gives_classes() || (!has_labels() && model.card.output == OutputKind::Scores))
        return;
    Rect row = area.cut_top(ui.px(kControlHeight), ui.px(4));
    if (has_labels())
        ui.segments("data.answers", row.cut_left(ui.segments_width(kAnswerSegments), ui.px(kGap)),
                    kAnswerSegments, filter.answers);
    if (model.card.output == OutputKind::Scores) return;
    const float width = std::min(std::floor((row.width - ui.px(4)) / 2), ui.px(150));
    const auto slide = [&](const std::string& id, std::string_view sign, float value) {
        const std::string label =
            fmt::format("{} {} {:g}%", width < ui.px(130) ? "Conf." : "Confidence", sign, value);
        return ui.slider(id, row.cut_left(width, ui.px(4)), {label, "Of the top class"}, value,
                         {0, 100, 1});
    };
    filter.least_percent = slide("data.least", "≥", filter.least_percent);
    filter.most_percent = slide("data.most", "≤", filter.most_percent);
}

void DataView::draw_sorting(const DataPanel& panel, Rect& area) {
    Frame& frame = panel.frame;
    Ui& ui = frame.ui;
    Rect row = area.cut_top(ui.px(kControlHeight), ui.px(4));
    std::vector orders{Sorting::File};
    if (has_labels()) orders.push_back(Sorting::Loss);
    if (frame.scene.model().gives_classes()) orders.push_back(Sorting::Confidence);
    orders.insert(orders.end(), {Sorting::Channel, Sorting::Nearest});
    if (!Ui::is_figure())
        row.cut_left(ui.text(row, "Sort", Font::Small, ui.colours.muted), ui.px(6));
    draw_some_segments(ui, "data.sort", row, kSortings, orders, shown_sorting(), sorting);

    row = area.cut_top(ui.px(kControlHeight), ui.px(4));
    if (filter != DataFilter{} && ui.button("data.clear", row.cut_right(ui.px(64), ui.px(kGap)),
                                            {"Show all", "Lift every filter"}))
        filter = {};
    std::string words = filter_words(panel);
    const std::string& layer = frame.scene.label(frame.selection.layer());
    if (shown_sorting() == Sorting::Nearest)
        words += fmt::format(", nearest to the open one in {}", layer);
    if (shown_sorting() == Sorting::Channel) {
        if (const int step = ui.stepper("data.channel", row, "channel", true); step != 0)
            frame.selection.step_channel(step);
        words += fmt::format(", by channel {} of {}", frame.selection.channel(), layer);
    }
    ui.text_or_tip("data.filter", row, words, Font::Small, ui.colours.muted);
}

void DataView::draw_grid_footer(const DataPanel& panel, Rect row) {
    Ui& ui = panel.frame.ui;
    ui.checkbox("data.explain", row.cut_left(ui.px(78), ui.px(kGap)), "Explain", explains);
    if (!explains) return;
    draw_method_stepper(panel.frame, "data.method", row);
    const std::string& refusal = explained_.refusal();
    const Model& model = panel.frame.scene.model();
    std::string_view subject =
        model.detector ? "for each picture's best box" : "for each picture's top class";
    if (model.task == Task::Embed)
        subject = "for the similarity to the chosen picture, or the open one";
    ui.text_or_tip("data.explained", row, refusal.empty() ? std::string(subject) : refusal,
                   Font::Small, refusal.empty() ? ui.colours.muted : ui.colours.error);
}

GridPicture DataView::picture_at(const DataPanel& panel, int place) const {
    const Listing& shown = *panel.listing;
    const int item = shown.items[place];
    const ScoreRow& row = shown.scores.rows()[item];
    const Path& file = panel.dataset.files[item];
    GridPicture picture{&file, explained_.find(file), file.filename()};
    if (!picture.image) picture.image = thumbnails_.find(file);
    const OutputKind kind = panel.frame.scene.model().card.output;
    if (!shown.values.empty()) {
        picture.badge = shown_sorting() == Sorting::Confidence
                            ? format_confidence({0, shown.values[item]}, kind)
                            : format_value(shown.values[item]);
    }
    if (row.predicted < 0) return picture;
    picture.caption = panel.name_of(row.predicted);
    picture.aside = format_confidence({0, row.confidence}, kind);
    picture.tip = fmt::format("Predicted: {}, {}", picture.caption, picture.aside);
    if (panel.dataset.labels.empty()) return picture;
    const int label = panel.dataset.labels[item];
    picture.is_wrong = label != row.predicted;
    if (picture.is_wrong) picture.aside = "true: " + panel.name_of(label);
    picture.tip +=
        fmt::format("\nTrue: {}, {}\nLoss: {}", panel.name_of(label),
                    format_confidence({0, row.label_confidence}, kind), format_value(row.loss));
    return picture;
}

void DataView::draw(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    in_sight_.clear();
    if (const std::string& error = set_.error().empty() ? scoring_.error() : set_.error();
        !error.empty()) {
        area.cut_top(ui.px(kGap));
        ui.paragraph(area, error, Font::Body, ui.colours.error);
        return ui.mark("data.error", area);
    }
    if (!set_.get() || !listing())
        return draw_message(ui, area, is_busy() || !set_.get() ? "Scoring the set…" : "Stopped.");
    const DataPanel panel{frame, set_.get()->dataset, listing(), filter};
    draw_summary(frame, area);
    const float wanted = std::min(area.width * 0.44F, area.height + ui.px(70));
    draw_tab(panel, area.cut_left(std::round(std::max(wanted, ui.px(280))), ui.px(20)));

    draw_filters(panel, area);
    draw_sorting(panel, area);
    if ((frame.scene.model().has_classes() || frame.scene.model().task == Task::Embed) &&
        frame.scene.model().takes_images())
        draw_grid_footer(panel, area.cut_bottom(ui.px(kControlHeight), ui.px(4)));
    const auto& query = std::get<DataQuery>(listing_.key().value());
    const bool is_new_query = std::exchange(scrolled_for_, query) != query;
    if (listing()->items.empty()) {
        if (!Ui::is_figure())
            draw_message(ui, area, is_busy() ? "None so far." : "No picture passes the filters.");
        return;
    }
    in_sight_ = draw_picture_grid(
        frame, "data.grid", area, static_cast<int>(listing()->items.size()),
        [&](int place) { return picture_at(panel, place); }, is_new_query);
}

}  // namespace convscope::app
