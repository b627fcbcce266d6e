// The Data view's state. data_drawing.cpp draws it.
#include "app/views/data/data_view.hpp"

#include <utility>

namespace convscope::app {
namespace {

constexpr std::array<std::string_view, 5> kDataTabNames{"matrix", "classes", "pairs", "map",
                                                        "channels"};

std::vector<SavedField> data_fields() {
    using enum SavedField::Type;
    std::vector<SavedField> fields = OpenSet::fields();
    fields.insert(fields.end(),
                  {{"data_tab", Choice, {kDataTabNames.begin(), kDataTabNames.end()}},
                   {"data_sort", Choice, {kSortingNames.begin(), kSortingNames.end()}},
                   {"answers", Choice, {kAnswerNames.begin(), kAnswerNames.end()}},
                   {"true_class", Number},
                   {"predicted_class", Number},
                   {"least_confidence", Real},
                   {"most_confidence", Real},
                   {"data_explains", Flag}});
    return fields;
}

/// The open input's channel means, as the set's features are.
std::vector<float> features_in(const Scene& scene, TensorId layer) {
    Floats means;
    for (const ChannelStatistics& channel : scene.snapshot->statistics(layer))
        means.push_back(channel.mean);
    dequantise(means, scene.graph().tensors[layer]);
    return {means.begin(), means.end()};
}

}  // namespace

DataView::DataView(const ViewContext& context) : context_(context) {
    const auto open = [this](const Path& path) {
        context_.document.open({&path, 1});
        if (!context_.commands.is_checked("view.data") &&
            !context_.commands.is_checked("view.diff"))
            context_.commands.run("view.data");
    };
    context.commands.add({.id = "data.choose", .run = [this, open] {
                              context_.dialogs.choose_file(
                                  {"Choose a folder, a list or an IDX file",
                                   FileRequest::Kind::OpenFileOrFolder,
                                   {},
                                   open});
                          }});
}

DataTab DataView::shown_tab() const {
    return has_labels() || tab >= DataTab::Map ? tab : DataTab::Map;
}

Sorting DataView::shown_sorting() const {
    const bool is_possible =
        (sorting != Sorting::Loss || has_labels()) &&
        (sorting != Sorting::Confidence || context_.document.scene()->model().gives_classes());
    return is_possible ? sorting : Sorting::File;
}

Scores DataView::features() const {
    return scoring_.latest().layer == context_.selection.layer() ? scoring_.latest() : Scores{};
}

/// A filter stays for another checkpoint, but not for other pictures or other classes.
void DataView::follow_set() {
    const std::vector<Path>& sources = context_.document.playlist().sources();
    const int classes = context_.document.scene()->model().class_count();
    if (classes_ && (sources != sources_ || classes != classes_)) {
        filter = {};
        matrix_ = {};
    }
    if (sources != sources_) sources_ = sources;
    classes_ = classes;
}

void DataView::update(bool is_shown) {
    Selection& selection = context_.selection;
    if (is_shown) follow_set();
    if (is_shown && !selection.has_chosen_layer())
        selection.select_layer(embedding_layer(context_.document.scene()->model()));
    set_.update(is_shown);
    const bool needs_layer = shown_tab() >= DataTab::Map || shown_sorting() >= Sorting::Channel;
    scoring_.update(set_.get(), selection.layer(), needs_layer, is_shown);
    if (!is_shown) in_sight_.clear();
    thumbnails_.want(in_sight_);
    explained_.want(is_shown && set_.get() ? thumbnail_request() : std::nullopt, in_sight_);
    if (!scoring_.furthest().arrays) {
        listing_.reset();
        map_.reset();
    } else if (is_shown) {
        update_listing();
        update_map();
    }
}

std::optional<ExplainRequest> DataView::thumbnail_request() const {
    const Scene& scene = *context_.document.scene();
    const Task task = scene.model().task;
    if (!explains && task != Task::Detect && task != Task::Segment) return std::nullopt;
    ExplainRequest request{.method = explains ? context_.selection.class_method : nullptr};
    if (task == Task::Detect)
        request.task.thresholds = context_.selection.task.thresholds(scene.model());
    if (task == Task::Embed) context_.selection.task.aim(request, scene);
    if (task == Task::Embed && !context_.selection.task.similar_to)
        request.task.other_name = scene.input_name();
    return request;
}

void DataView::update_listing() {
    const Scores scores = scoring_.furthest();
    DataQuery query{filter, shown_sorting()};
    const Scores used = query.sorting >= Sorting::Channel ? features() : Scores{};
    if (query.sorting == Sorting::Channel) query.channel = context_.selection.channel();
    if (query.sorting == Sorting::Nearest)
        query.near = features_in(*context_.document.scene(), context_.selection.layer());
    // A NaN would make the key differ from itself.
    if (!all_finite(query.near)) query.near.clear();
    listing_.request(
        {{scores.arrays, scores.done}, {used.arrays, used.done}, query},
        [&] {
            return [set = set_.get(), scores, used,
                    query](const TaskControl&) -> ListingTask::Step {
                return {std::make_shared<Listing>(list_inputs(set->dataset, scores, used, query))};
            };
        },
        true);
}

void DataView::update_map() {
    const Scores scores = features();
    const std::optional<Stage>& before = map_.key();
    const bool is_same_layer = before && before->first == scores.arrays;
    if (!is_same_layer) map_.reset();
    if (!scores.arrays || shown_tab() != DataTab::Map) return;
    // While the set is being scored, the map is made again each time that it has grown by half.
    if (is_same_layer && scoring_.is_running() && 2 * scores.done < 3 * before->second) return;
    map_.request(
        {scores.arrays, scores.done},
        [&] {
            return [scores](const TaskControl& control) -> MapTask::Step {
                return {std::make_shared<FeatureMap>(
                    principal_components(scores, control.is_cancelled))};
            };
        },
        true);
}

void DataView::on_new_model() {
    set_.update(false);
    scoring_.reset();
    listing_.reset();
    map_.reset();
    explained_.want(std::nullopt, {});
    scatter_ = {};
    if (classes_) follow_set();
}

bool DataView::is_busy() const {
    return set_.is_listing() || scoring_.is_running() || listing_.is_running() ||
           map_.is_running() || thumbnails_.is_loading() || explained_.is_running();
}

void DataView::save(SavedFields& fields, std::vector<SavedPart>& /*parts*/, bool is_shown) {
    if (!is_shown) return;
    set_.save(fields);
    fields.set_choice("data_tab", kDataTabNames, tab);
    fields.set_choice("data_sort", kSortingNames, sorting);
    fields.set_choice("answers", kAnswerNames, filter.answers);
    if (filter.label) fields.values["true_class"] = *filter.label;
    if (filter.predicted) fields.values["predicted_class"] = *filter.predicted;
    fields.values["least_confidence"] = filter.least_percent / 100.0;
    fields.values["most_confidence"] = filter.most_percent / 100.0;
    fields.values["data_explains"] = explains;
    if (explains) fields.values["method"] = std::string(context_.selection.class_method->name);
}

void DataView::restore(const SavedFields& fields, bool is_shown) {
    set_.restore(fields, is_shown);
    if (!is_shown) return;
    follow_set();
    const auto class_in = [&](const std::string& key) {
        const std::optional<int> index = fields.get<int>(key);
        return index >= 0 && index < classes_ ? index : std::nullopt;
    };
    const auto percent_in = [&](const std::string& key, double otherwise) {
        return static_cast<float>(
            100 * std::clamp(fields.get<double>(key).value_or(otherwise), 0.0, 1.0));
    };
    tab = fields.choice("data_tab", kDataTabNames, DataTab::Matrix);
    sorting = fields.choice("data_sort", kSortingNames, Sorting::Loss);
    filter = {class_in("true_class"), class_in("predicted_class"),
              fields.choice("answers", kAnswerNames, Answers::All),
              percent_in("least_confidence", 0), percent_in("most_confidence", 1)};
    explains = fields.get<bool>("data_explains").value_or(false);
    if (explains)
        context_.selection.use_class_method(fields.get<std::string>("method").value_or(""));
}

template <>
ViewType describe_view<struct DataTag>() {
    return {.id = "data",
            .heading = Heading::Evaluation,
            .kind = ViewType::Kind::Mode,
            .title = "Data set",
            .menu_label = "Data set",
            .key = "Ctrl+Shift+D",
            .tip = "The confusion matrix, the mistakes, and a map of the open folder",
            .shows_channel = false,
            .shows_timings = false,
            .fields = data_fields(),
            .make = make_view<DataView>};
}

}  // namespace convscope::app
