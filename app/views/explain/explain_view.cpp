#include "app/views/explain/explain_view.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/explain/channels/synthesis.hpp"

namespace convscope::app {
namespace {

constexpr std::array<std::string_view, 2> kSubjectNames{"class", "channel"};

/// The methods' options that have controls, by name.
std::map<std::string, const MethodOption*> saved_options() {
    std::map<std::string, const MethodOption*> options;
    for (const ExplainMethod& method : explain_methods()) {
        for (const MethodOption& option : method.options) {
            if (!option.title.empty()) options.emplace(option.name, &option);
        }
    }
    return options;
}

std::vector<SavedField> explain_fields() {
    using enum SavedField::Type;
    std::vector<SavedField> fields{
        {"method", Choice, method_names()},
        {"subject", Choice, {kSubjectNames.begin(), kSubjectNames.end()}},
        {"photos", Files},
        {"versus", Number}};
    for (const auto& [name, option] : saved_options())
        fields.push_back({name,
                          option->names.empty() ? Number : Choice,
                          {option->names.begin(), option->names.end()}});
    return fields;
}

}  // namespace

const ExplainMethod* usual_method(Question question, const Model& model) {
    if (question == Question::WhatAChannelLikes)
        return find_method(model.takes_images() ? "top9" : "deconv");
    if (question == Question::WhatWouldChangeIt) return find_method("occlusion");
    // Grad-CAM averages the gradient over the picture, and so loses which box or region is meant.
    return find_method(model.detector || model.task == Task::Segment ? "layercam" : "gradcam");
}

ExplainView::ExplainView(const ViewContext& context) : context_(context) {
    choices.method = usual_method(Question::WhereItLooked, context.document.scene()->model());
    add_commands();
}

void ExplainView::add_commands() {
    Commands& commands = context_.commands;
    int number = 0;
    for (const ExplainMethod& method : explain_methods()) {
        ++number;
        commands.add(
            {fmt::format("method.{}", method.name), method.variant_of.empty() ? "Explain" : "",
             method.title, number <= 9 ? fmt::format("Ctrl+{}", number) : "",
             [this, &method] { show(&method); },
             [this, &method] { return is_on_show() && choices.method == &method; },
             [this, &method] { return !method.obstacle_for(context_.document.scene()->model()); }});
    }
    commands.add({.id = "class.find",
                  .menu = "Explain",
                  .label = "Find a class…",
                  .key = "Ctrl+F",
                  .run = [this] { context_.dialogs.open = Dialog::FindClass; },
                  .starts_group = true});
    const auto is_about_channel = [this] { return choices.subject == ExplainSubject::Channel; };
    commands.add({"explain.channel", "Explain", "About the channel", "B",
                  [this, is_about_channel] {
                      choices.subject =
                          is_about_channel() ? ExplainSubject::Class : ExplainSubject::Channel;
                  },
                  is_about_channel, [this] { return is_on_show() && has_subject_choice(); }});
    const auto scan = [this](const Path& folder) {
        choices.photos = {folder};
        show(choices.method->input == ExplainInput::Photos ? choices.method : find_method("top9"));
    };
    commands.add({"explain.photos", "Explain", "Folder to scan…", "Ctrl+T", [this, scan] {
                      context_.dialogs.choose_file({"Choose a folder of photos to scan",
                                                    FileRequest::Kind::OpenFileOrFolder,
                                                    {},
                                                    scan});
                  }});
    commands.add({.id = "explain.class",
                  .run = [this] { explain_class(); },
                  .is_checked = [this] { return is_on_show() && explains_class(); }});
    commands.add({.id = "explain.stop", .run = [this] { explainer_.stop(); }});
    commands.add({.id = "explain.restart", .run = [this] { explainer_.restart(); }});
}

void ExplainView::show(const ExplainMethod* method) {
    choices.method = method;
    context_.commands.run("view.explain");
}

/// The selection's class, by the present method if that takes one.
void ExplainView::explain_class() {
    if (!is_on_show() || !explains_class()) choices.subject = ExplainSubject::Class;
    show(choices.method->prefers_class()
             ? choices.method
             : usual_method(Question::WhereItLooked, context_.document.scene()->model()));
}

void ExplainView::ask(Question question) {
    choices.method = usual_method(question, context_.document.scene()->model());
    choices.subject =
        question == Question::WhatAChannelLikes ? ExplainSubject::Channel : ExplainSubject::Class;
}

bool ExplainView::can_contrast() const {
    const Scene& scene = *context_.document.scene();
    const bool is_segmenter = scene.model().task == Task::Segment;
    return explains_class() &&
           (is_segmenter ? explainable_classes(scene.model()) > 1 : scene.top.size() > 1);
}

/// The predictions, or the classes of a mask, the largest first.
std::vector<int> ExplainView::leading_classes() const {
    constexpr int kMostSegments = 10;
    const Scene& scene = *context_.document.scene();
    std::vector<int> classes;
    std::ranges::transform(scene.top, std::back_inserter(classes), &Prediction::index);
    if (classes.empty() && scene.result)
        std::ranges::transform(scene.result->mask.segments | std::views::take(kMostSegments),
                               std::back_inserter(classes), &ClassShare::index);
    return classes;
}

/// Unknown for a painted region with no chosen class, as its scores decide.
std::optional<int> ExplainView::own_class() const {
    const Selection& selection = context_.selection;
    if (selection.class_index || !selection.task.region.empty()) return selection.class_index;
    const std::vector<int> classes = leading_classes();
    return classes.empty() ? std::nullopt : std::optional(classes.front());
}

bool ExplainView::explains_class() const {
    return choices.method->needs_class() ||
           (choices.method->prefers_class() && choices.subject == ExplainSubject::Class);
}

bool ExplainView::has_subject_choice() const {
    return choices.method->prefers_class() && choices.method->target != TargetKind::ClassAndChannel;
}

/// Empty for the samples.
std::vector<Path> ExplainView::photos() const {
    const Document& document = context_.document;
    const std::vector<Path>& open = document.playlist().sources();
    const bool scans_open =
        choices.photos.empty() && document.has_own_folder() && open != unscanned_;
    return scans_open ? open : choices.photos;
}

ExplainRequest ExplainView::request() const {
    const Selection& selection = context_.selection;
    const std::vector<Prediction>& top = context_.document.scene()->top;
    const ExplainMethod& method = *choices.method;
    if (method.target == TargetKind::None) return {.method = &method};
    ExplainRequest request = selection.request_for(method);
    if (explains_class()) {
        request.class_index = selection.class_index;
        if (!request.class_index && !top.empty()) request.class_index = top.front().index;
        context_.selection.task.aim(request, *context_.document.scene());
    }
    if (method.target == TargetKind::ClassAtLayer) {
        request.channel.reset();
        if (choices.subject == ExplainSubject::Class) request.layer.reset();
    } else if (explains_class() && !method.needs_class() &&
               (request.aims_at_output() ||
                context_.document.scene()->model().task == Task::Segment)) {
        request = {.method = &method, .class_index = request.class_index, .task = request.task};
    }
    if (can_contrast() && choices.versus != own_class()) request.versus = choices.versus;
    for (const MethodOption& option : method.options) {
        const auto set = choices.options.find(std::string(option.name));
        if (set != choices.options.end()) request.options.insert(*set);
    }
    if (method.input == ExplainInput::Photos) request.photos = photos();
    return request;
}

void ExplainView::insist_on(std::optional<int> versus, const std::map<std::string, int>& options) {
    for (const auto& [name, value] : options) choices.options[name] = value;
    if (!versus) return;
    choices.versus = versus;
    if (!request().versus)
        throw InputError(
            "--versus needs a figure that explains another class of a classifier or a segmenter");
}

std::optional<int> ExplainView::explained_class() const {
    const std::vector<Prediction>& top = context_.document.scene()->top;
    if (!explains_class() || !has_subject_choice() || top.empty()) return std::nullopt;
    return context_.selection.class_index.value_or(top.front().index);
}

/// The last feature maps for a CAM, and otherwise the class's logit.
void ExplainView::focus_on_class() try {
    const Model& model = context_.document.scene()->model();
    const bool is_cam = choices.method->target == TargetKind::ClassAtLayer;
    std::optional<TensorId>& layer = is_cam ? last_maps_ : logits_;
    // Each box has maps of its own scale.
    if (const auto& figure = explainer_.figure(); model.detector && is_cam && figure)
        return focus_.hold(figure->layer, std::nullopt);
    if (const std::optional<Unit> cell =
            context_.selection.task.chosen_cell(*context_.document.scene());
        cell && has_maps(*model.graph, cell->tensor))
        return focus_.hold(cell->tensor, std::nullopt);
    if (!layer) layer = is_cam ? default_layer(model) : logits_of(model);
    if (const std::optional<int> unit = focus_.chosen_unit()) context_.selection.class_index = unit;
    focus_.hold(*layer, is_cam ? std::nullopt : explained_class());
} catch (const InputError&) {
    // The explanation gives the cause. Choosing another layer must still have an effect.
    focus_.hold(context_.selection.layer(), std::nullopt);
}

void ExplainView::update(bool is_shown) {
    if (focus_.is_overruled() && is_shown) choices.subject = ExplainSubject::Channel;
    if (is_shown && has_subject_choice() && choices.subject == ExplainSubject::Class) {
        focus_on_class();
    } else {
        focus_.release();
    }
    if (is_shown) context_.selection.use_class_method(choices.method->name);
    explainer_.update(is_shown ? std::optional(request()) : std::nullopt);
    // Dragging over the input is occlusion by hand, with the same square.
    const auto square = choices.options.find("square");
    if (square != choices.options.end() && std::exchange(square_, square->second) != square->second)
        context_.selection.cover_side = square_;
}

void ExplainView::on_new_model() {
    choices.options.clear();
    choices.versus.reset();
    const Model& model = context_.document.scene()->model();
    if (choices.method->obstacle_for(model) || choices.method == find_method("gradcam"))
        choices.method = usual_method(Question::WhereItLooked, model);
    focus_.forget();
    last_maps_ = logits_ = std::nullopt;
    square_ = 0;
    stage_.reset();
    explainer_.update(std::nullopt);
}

FigureWords ExplainView::figure_words() const {
    return {.title = std::string(choices.method->title), .failure = explainer_.refusal()};
}

std::shared_ptr<const Figure> ExplainView::shown_figure() const {
    const auto& stages = explainer_.stages();
    if (!stage_ || stages.empty()) return explainer_.figure();
    return stages[((*stage_ + 1) * stages.size() - 1) / Synthesis::kStages];
}

std::optional<Animation> ExplainView::animation() {
    if (choices.method->input != ExplainInput::Synthesised) return std::nullopt;
    return Animation{Synthesis::kStages, 0.12, [this](int frame) { stage_ = frame; },
                     [this] { stage_.reset(); }};
}

void ExplainView::save(SavedFields& fields, std::vector<SavedPart>& /*parts*/, bool is_shown) {
    fields.values["method"] = std::string(choices.method->name);
    fields.set_choice("subject", kSubjectNames, choices.subject);
    if (choices.versus) fields.values["versus"] = *choices.versus;
    for (const auto& [name, option] : saved_options()) {
        const auto set = choices.options.find(name);
        if (set == choices.options.end()) continue;
        fields.values[name] = set->second;
        if (!option->names.empty()) fields.set_choice(name, option->names, set->second - 1);
    }
    // A folder's name is stored only where it is on show.
    if (is_shown && choices.method->input == ExplainInput::Photos && !photos().empty())
        fields.values["photos"] = photos();
}

void ExplainView::restore(const SavedFields& fields, bool is_shown) {
    focus_.forget();
    choices = {.method = find_method(fields.get<std::string>("method").value_or("deconv")),
               .subject = fields.choice("subject", kSubjectNames, ExplainSubject::Class),
               .photos = fields.get<std::vector<Path>>("photos").value_or(std::vector<Path>{}),
               .versus = fields.get<int>("versus")};
    // A saved explanation with no method is a deconv. Otherwise a class starts with the usual one.
    if (!is_shown && !fields.values.contains("method") && choices.subject == ExplainSubject::Class)
        ask(Question::WhereItLooked);
    // A view of a scan that names no photos is of the samples.
    const bool is_of_samples = is_shown && choices.method->input == ExplainInput::Photos;
    unscanned_ = is_of_samples ? context_.document.playlist().sources() : std::vector<Path>{};
    const int width = context_.document.scene()->model().input().layout().width;
    for (const auto& [name, option] : saved_options()) {
        const int value = option->names.empty() ? fields.get<int>(name).value_or(0)
                                                : fields.choice(name, option->names, -1) + 1;
        if (value >= 1 && value <= std::min(option->most, std::max(width, 100)))
            choices.options[name] = value;
    }
}

template <>
ViewType describe_view<struct ExplainTag>() {
    return {.id = "explain",
            .heading = Heading::Prediction,
            .title = "Explain",
            .menu_label = "Explanation",
            .key = "4",
            .tip = "What in the input the network responds to: saliency, Grad-CAM and more",
            .explains = true,
            .fields = explain_fields(),
            .make = make_view<ExplainView>};
}

}  // namespace convscope::app
