// The diff view's state. diff_drawing.cpp draws it.
#include "app/views/diff/diff_view.hpp"

#include <utility>

namespace convscope::app {
namespace {

constexpr std::array<std::string_view, 3> kDiffTabNames{"layer", "explanations", "changed"};

std::vector<SavedField> diff_fields() {
    using Type = SavedField::Type;
    return {{"other_model", Type::Model},
            {"diff_tab", Type::Choice, {kDiffTabNames.begin(), kDiffTabNames.end()}},
            {"whole_set", Type::Flag},
            {"kept_in_float", Type::Names}};
}

}  // namespace

DiffView::DiffView(const ViewContext& context) : context_(context) {
    const auto open = [this](const Path& file) {
        compare_with(file);
        goes_to_departure_ = true;
        if (!context_.commands.is_checked("view.diff")) context_.commands.run("view.diff");
    };
    context.commands.add(
        {.id = "diff.choose", .run = [this, open] {
             context_.dialogs.choose_file(
                 {"Choose the model to compare with", FileRequest::Kind::Open, {".onnx"}, open});
         }});
}

void DiffView::compare_with(const std::string& model) {
    other_model_ = model;
    kept_in_float_.clear();
    tasks_.reset();
}

const ModelDiff* DiffView::diff() const {
    if (wants_set() && tasks_.of_set()) return tasks_.of_set().get();
    return tasks_.picture() ? &tasks_.picture()->diff : nullptr;
}

void DiffView::go_to(TensorId tensor) {
    const ModelPair& pair = *tasks_.picture()->pass.pair;
    if (!pair.is_alike || pair.layers.empty()) return;
    context_.selection.select_layer(pair.layers[pair.layer_at_or_after(tensor)].ours.named);
    layer_.choose_worst_channel();
}

void DiffView::update(bool is_shown) {
    tasks_.update(
        {other_model_, kept_in_float_, is_shown, wants_set(), tab == DiffTab::Explanations});
    if (!is_shown) in_sight_.clear();
    thumbnails_.want(in_sight_);
    if (!is_shown || !tasks_.picture()) return;
    if (!std::exchange(goes_to_departure_, false) && context_.selection.has_chosen_layer()) return;
    const ModelDiff& first = tasks_.picture()->diff;
    const std::optional<Departure> departure = first.first_departure(first.pair->usual_min_snr());
    go_to(departure ? departure->tensor : context_.selection.layer());
}

void DiffView::on_new_model() {
    kept_in_float_.clear();
    tasks_.reset();
    layer_ = {};
}

void DiffView::save(SavedFields& fields, std::vector<SavedPart>& /*parts*/, bool is_shown) {
    if (!is_shown || other_model_.empty()) return;
    if (wants_set()) tasks_.set().save(fields);
    fields.set_model("other_model", other_model_);
    fields.set_choice("diff_tab", kDiffTabNames, tab);
    fields.values["whole_set"] = is_of_set;
    std::vector<std::string> layers;
    layers.reserve(kept_in_float_.size());
    for (const TensorId tensor : kept_in_float_)
        layers.push_back(context_.document.scene()->name(tensor));
    if (!layers.empty()) fields.values["kept_in_float"] = layers;
    if (tab == DiffTab::Explanations)
        fields.values["method"] = std::string(context_.selection.class_method->name);
}

void DiffView::restore(const SavedFields& fields, bool is_shown) {
    const std::optional<std::string> model = fields.model("other_model");
    if (!model) return;
    if (model != other_model_) compare_with(*model);
    tasks_.set().restore(fields, is_shown);
    tab = fields.choice("diff_tab", kDiffTabNames, DiffTab::Layer);
    is_of_set = fields.get<bool>("whole_set").value_or(false);
    kept_in_float_.clear();
    for (const std::string& layer :
         fields.get<std::vector<std::string>>("kept_in_float").value_or(std::vector<std::string>{}))
        kept_in_float_.insert(context_.document.scene()->model().find_layer(layer));
    if (tab == DiffTab::Explanations)
        context_.selection.use_class_method(fields.get<std::string>("method").value_or(""));
}

template <>
ViewType describe_view<struct DiffTag>() {
    return {.id = "diff",
            .heading = Heading::Evaluation,
            .kind = ViewType::Kind::Mode,
            .title = "Two models",
            .menu_label = "Two models",
            .key = "Ctrl+Shift+F",
            .tip = "What quantising, exporting or more training changed, layer by layer",
            .shows_channel = false,
            .shows_timings = false,
            .fields = diff_fields(),
            .make = make_view<DiffView>};
}

}  // namespace convscope::app
