#include "app/shell/panels/class_panel.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/widgets/histogram.hpp"
#include "engine/base/errors.hpp"
#include "engine/model/target.hpp"

namespace convscope::app {

void ClassPanel::follow(const Scene& scene) {
    if (read_from_.lock() == scene.snapshot) return;
    read_from_ = scene.snapshot;
    output_ = scene.snapshot->read(scene.model().output()).values;
    try {
        logits_ = scene.snapshot->read(logits_of(scene.model())).values;
    } catch (const InputError&) {
        logits_.clear();
    }
    if (std::ssize(logits_) != scene.model().class_count()) logits_.clear();
    if (logits_.empty()) return;
    kernels::cpu::channel_statistics(logits_.data(), 1, static_cast<int>(logits_.size()),
                                     &statistics_);
}

void ClassPanel::draw(Frame& frame, Rect area, int class_index) {
    Ui& ui = frame.ui;
    const Model& model = frame.scene.model();
    const float gap = ui.px(kPadding);
    follow(frame.scene);
    ui.text_or_tip("class.name", area.cut_top(ui.px(kControlHeight), ui.px(kGap)),
                   model.label(class_index), Font::Title, ui.colours.text);

    const Prediction prediction{class_index, confidence_in(output_, model, class_index)};
    const Rect card = area.cut_top(ui.px(96), gap);
    ui.fill(card, ui.colours.control, kRounding);
    ui.mark("class.card", card);
    Rect lines{card.left, card.centre().y - ui.px(30), card.width, ui.px(60)};
    ui.text(lines.cut_top(ui.px(42)), format_confidence(prediction, model.card.output),
            Font::Figure, ui.colours.text, Align::Centre);
    std::string standing = fmt::format("class {}", class_index);
    if (!logits_.empty()) {
        const float logit = logits_[class_index];
        const auto above =
            std::ranges::count_if(logits_, [=](float other) { return other > logit; });
        standing +=
            fmt::format(" · rank {} · logit {}", format_count(above + 1), format_value(logit));
    }
    ui.text(lines, standing, Font::Small, ui.colours.muted, Align::Centre);

    const TensorId layer = frame.selection.layer();
    const std::string words =
        frame.selection.layout().is_vector()
            ? fmt::format(
                  "The picture explains this class's score in {}. Choose another layer to "
                  "ask about one of its channels instead.",
                  frame.scene.label(layer))
            : fmt::format(
                  "The picture weighs all {} feature maps of {} for this class. Choose "
                  "another layer to see the evidence there.",
                  format_count(frame.selection.layout().channels), frame.scene.label(layer));
    area.cut_top(std::ceil(ui.paragraph(area, words, Font::Small, ui.colours.muted)), ui.px(20));
    if (logits_.empty() || area.height < ui.px(70)) return;
    ui.heading(area.cut_top(ui.px(14), ui.px(4)), "THE LOGITS OF ALL CLASSES");
    area.height = std::min(area.height, ui.px(170));
    draw_histogram(ui, area, logits_, statistics_, logits_[class_index]);
}

}  // namespace convscope::app
