#include <cmath>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/views/diff/diff_charts.hpp"
#include "app/views/diff/diff_view.hpp"
#include "app/widgets/colour_bar.hpp"
#include "app/widgets/network/layer_header.hpp"
#include "app/widgets/network/map_details.hpp"
#include "app/widgets/network/picture_grid.hpp"
#include "app/widgets/picture_row.hpp"

namespace convscope::app {
namespace {

constexpr std::array<Segment, 2> kScopes{
    {{"picture", "This picture", "The figures are of the open input"},
     {"set", "Whole set", "The figures are of all the inputs of the open folder or list"}}};

std::string top_words(const Model& model, const std::optional<Prediction>& top) {
    return top ? fmt::format("{} {}", model.label(top->index),
                             format_confidence(*top, model.card.output))
               : "no class";
}

std::string outcome_words(const ModelDiff& diff, const PairedPass& pass, bool is_of_set) {
    const ModelPair& pair = *diff.pair;
    std::string words =
        pair.output
            ? fmt::format("Output SNR: {}.", format_snr(diff.errors[*pair.output].total.snr_db()))
            : "";
    if (!is_of_set && pair.model.gives_classes() && pair.other.gives_classes())
        words += fmt::format(" Top class: {} → {}.", top_words(pair.model, pass.top[0]),
                             top_words(pair.other, pass.top[1]));
    if (is_of_set && pair.have_same_classes())
        words +=
            fmt::format(" The class changes for {} of {}.", format_count(std::ssize(diff.changed)),
                        counted(diff.inputs, "picture"));
    if (const auto& correct = diff.correct)
        words += fmt::format(" Top-1: {:.1f}% → {:.1f}%.", 100.0 * (*correct)[0] / diff.inputs,
                             100.0 * (*correct)[1] / diff.inputs);
    if (diff.left_out > 0) words += fmt::format(" {} could not be read.", diff.left_out);
    if (pass.other->graph != pair.other.graph) words += " Some layers are kept in float.";
    if (!are_fed_alike(pair.model, pair.other)) words += " Each has its own preprocessing.";
    return std::string(trimmed(words));
}

void draw_invitation(Frame& frame, Rect area, const std::string& error) {
    Ui& ui = frame.ui;
    const std::string words = error.empty()
                                  ? "Choose a quantised, re-exported or retrained form of this "
                                    "model, to see in which layer the two part. "
                                    "For another architecture, see which layers correspond."
                                  : error;
    const float width = std::min(area.width, ui.px(440));
    const float height = ui.paragraph_size(words, Font::Body, width).y;
    const Rect text{std::round(area.centre().x - width / 2), std::round(area.centre().y - height),
                    width, height};
    ui.paragraph(text, words, Font::Body, error.empty() ? ui.colours.muted : ui.colours.error);
    if (!error.empty()) ui.mark("diff.error", text);
    if (ui.main_button("diff.choose", {text.left, text.bottom() + ui.px(14), ui.px(150), ui.px(28)},
                       "Choose a model…"))
        frame.commands.run("diff.open");
}

}  // namespace

void DiffView::draw_title(Frame& frame, Rect row) {
    Ui& ui = frame.ui;
    if (other_model_.empty()) {
        ui.text(row, "Compare two models", Font::Title, ui.colours.text);
        return;
    }
    if (ui.button("diff.open", row.cut_right(ui.px(60), ui.px(kGap)),
                  {"Other…", "Choose the model to compare with"}))
        frame.commands.run("diff.open");
    if (wants_set() && tasks_.set().get() && tasks_.set_progress() < 1 &&
        progress_.draw(ui, "diff.stop", row, tasks_.set_progress(), tasks_.is_comparing_set()))
        tasks_.is_comparing_set() ? tasks_.stop_set() : tasks_.resume_set();
    ui.text_or_tip("diff.title", row,
                   fmt::format("{} → {}", frame.scene.model().file.stem().native(),
                               Path(other_model_).stem().native()),
                   Font::Title, ui.colours.text);
}

void DiffView::draw_verdict(Frame& frame, Rect& area, const ModelDiff& shown) {
    Ui& ui = frame.ui;
    const ModelPair& pair = *shown.pair;
    Rect lines = area.cut_top(ui.px(36), ui.px(6));
    if (pair.is_alike && tab != DiffTab::Changed) {
        const Rect place = lines.cut_right(ui.segments_width(kScopes), ui.px(kGap));
        ui.segments("diff.scope",
                    {place.left, place.top + ui.px(6), place.width, ui.px(kControlHeight)}, kScopes,
                    is_of_set);
    }
    const Rect first = lines.cut_top(ui.px(18));
    if (!pair.is_alike) {
        ui.text(first, "The architectures differ. CKA says which layers see the set alike.",
                Font::Small, ui.colours.text);
    } else if (const std::optional<Departure> departure =
                   shown.first_departure(pair.usual_min_snr())) {
        const std::string words = fmt::format(
            "First departure at {}: {}.", frame.scene.label(departure->tensor), departure->cause);
        const Touch touch =
            ui.area("diff.departure",
                    {first.left, first.top,
                     std::min(ui.text_width(words, Font::Small), first.width), first.height});
        ui.text(first, words, Font::Small, ui.colours.error);
        if (touch.hovered) ui.tooltip("Click to go there", words);
        if (touch.clicked) go_to(departure->tensor);
    } else {
        ui.text_or_tip(
            "diff.agreement", first,
            fmt::format(
                "No departure: each of the {} pairs of layers has an own SNR of {:g} dB or more.",
                shown.errors.size(), pair.usual_min_snr()),
            Font::Small, ui.colours.text);
    }
    ui.text_or_tip("diff.outcome", lines,
                   outcome_words(shown, tasks_.picture()->pass, &shown == tasks_.of_set().get()),
                   Font::Small, ui.colours.muted);
}

void DiffView::draw_tabs(Frame& frame, Rect row, int layer) {
    Ui& ui = frame.ui;
    const ModelDiff& shown = *diff();
    const ModelPair& pair = *shown.pair;
    std::vector<Segment> tabs{
        pair.is_alike
            ? Segment{"layer", "Layer", "Both feature maps on the open input, and their difference"}
            : Segment{"layer", "CKA", "How alike each two layers are, over the open set"},
        {"explanations", "Explanations", "What each model responds to"}};
    if (pair.have_same_classes())
        tabs.push_back({"changed", "Changed", "The pictures of the set whose top class changes"});
    if (static_cast<int>(tab) >= std::ssize(tabs)) tab = DiffTab::Layer;
    ui.segments("diff.tab", row.cut_left(ui.segments_width(tabs), ui.px(kPadding)), tabs, tab);
    if (tab == DiffTab::Explanations) {
        draw_method_stepper(frame, "diff.method", row);
        if (tasks_.explained())
            ui.text_or_tip("diff.explained", row, tasks_.explained()->summary, Font::Small,
                           ui.colours.muted);
        return;
    }
    if (!pair.is_alike || layer < 0) return;
    if (kept_in_float_.size() > 1 ||
        (!kept_in_float_.empty() && !kept_in_float_.contains(pair.layers[layer].ours.named))) {
        if (ui.button("diff.requantise", row.cut_right(ui.px(104), ui.px(kGap)),
                      {fmt::format("{} in float: reset", kept_in_float_.size()),
                       "Quantise every layer again"}))
            kept_in_float_.clear();
    }
    if (can_keep_in_float(pair, layer)) {
        const TensorId tensor = pair.layers[layer].ours.named;
        bool is_kept = kept_in_float_.contains(tensor);
        ui.checkbox("diff.float", row.cut_right(ui.px(108), ui.px(kGap)), "Keep in float", is_kept);
        if (is_kept) kept_in_float_.insert(tensor);
        if (!is_kept) kept_in_float_.erase(tensor);
    }
    const LayerErrors& errors = shown.errors[layer];
    const TensorId chosen = frame.selection.layer();
    ui.text_or_tip(
        "diff.layer", row,
        fmt::format(
            "{}{} · SNR {} · own {} · cosine {:.4f}",
            pair.layer_of(chosen) ? "" : frame.scene.label(chosen) + " has no partner; next is ",
            pair.ours(layer).label(), format_snr(errors.total.snr_db()),
            format_snr(errors.own.snr_db()), errors.total.cosine()),
        Font::Small, ui.colours.text);
}

void DiffView::draw_explanations(Frame& frame, Rect area) const {
    const std::shared_ptr<const BothExplained>& both = tasks_.explained();
    if (!both) {
        const std::string& error = tasks_.explanation_error();
        if (error.empty()) return draw_message(frame.ui, area, "Explaining…");
        frame.ui.paragraph(area, error, Font::Body, frame.ui.colours.error);
        return;
    }
    Rect below = area.cut_bottom(frame.ui.px(18));
    draw_colour_bar(frame.ui, below.cut_right(frame.ui.px(200)),
                    ColourScale::spanning(ColourMap::Ember, both->peak));
    draw_picture_row(frame.ui, frame.textures, area, both, both->pictures);
}

void DiffView::draw_changed(Frame& frame, Rect area) {
    const ModelDiff& shown = *tasks_.of_set();
    const Dataset& dataset = tasks_.set().get()->dataset;
    if (shown.changed.empty())
        return draw_message(
            frame.ui, area,
            tasks_.set_progress() < 1 ? "None so far." : "No picture changes its class.");
    const auto picture_at = [&](int place) {
        const auto& [item, top] = shown.changed[place];
        const auto name_of = [&](const std::optional<Prediction>& each) {
            return each ? dataset.class_name(shown.pair->model, each->index) : "no class";
        };
        GridPicture picture{&dataset.files[item], thumbnails_.find(dataset.files[item]),
                            "→ " + name_of(top[1]), "was " + name_of(top[0])};
        picture.tip = fmt::format("{} → {}", top_words(shown.pair->model, top[0]),
                                  top_words(shown.pair->model, top[1]));
        if (dataset.labels.empty()) return picture;
        picture.is_wrong = !top[1] || top[1]->index != dataset.labels[item];
        picture.tip += "\nTrue: " + dataset.class_name(shown.pair->model, dataset.labels[item]);
        return picture;
    };
    in_sight_ = draw_picture_grid(frame, "diff.changed", area,
                                  static_cast<int>(shown.changed.size()), picture_at, false);
}

void DiffView::draw(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    in_sight_.clear();
    if (other_model_.empty() || !tasks_.error().empty())
        return draw_invitation(frame, area, tasks_.error());
    if (!tasks_.picture()) return draw_message(ui, area, "Running both models…");
    const ModelDiff& shown = *diff();
    const ModelPair& pair = *shown.pair;
    draw_verdict(frame, area, shown);
    const int layer = pair.layer_at_or_after(frame.selection.layer());
    if (pair.is_alike && layer >= 0) {
        const Rect place = area.cut_top(
            std::clamp(std::round(area.height * 0.34F), ui.px(96), ui.px(260)), ui.px(kGap));
        const std::optional<int> clicked = draw_snr_plot(ui, place, shown, layer);
        if (clicked && clicked != layer) go_to(pair.layers[*clicked].ours.named);
    }
    draw_tabs(frame, area.cut_top(ui.px(kControlHeight), ui.px(kGap)), layer);
    if (tab == DiffTab::Explanations) return draw_explanations(frame, area);
    if (tab == DiffTab::Layer && pair.is_alike) {
        // The set's pairs were found on another input, so they may not be this one's.
        const int own = tasks_.picture()->pass.pair->layer_at_or_after(frame.selection.layer());
        return own < 0 ? draw_message(ui, area, "No layer has a partner.")
                       : layer_.draw(frame, area, tasks_.picture(), own);
    }
    if (!tasks_.set_error().empty()) return draw_message(ui, area, tasks_.set_error());
    const std::shared_ptr<const ModelDiff>& of_set = tasks_.of_set();
    if (tab == DiffTab::Changed && of_set) return draw_changed(frame, area);
    if (of_set && of_set->cka) return draw_cka(frame, area, *of_set);
    draw_message(ui, area,
                 tasks_.set_progress() < 1 ? "Running the set through both…"
                                           : fmt::format("CKA needs a set of {} inputs or more.",
                                                         CkaTable::kFewestInputs));
}

}  // namespace convscope::app
