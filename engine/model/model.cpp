#include "engine/model/model.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"
#include "engine/model/card/card.hpp"
#include "engine/model/held_inputs.hpp"
#include "engine/model/hub/catalogue.hpp"
#include "engine/model/imported_weights.hpp"
#include "engine/model/label_sources.hpp"
#include "engine/model/output_kind.hpp"
#include "engine/model/stated_preprocessing.hpp"
#include "engine/model/target.hpp"
#include "engine/model/task_choice.hpp"

namespace convscope {
namespace {

constexpr std::size_t kMostNamesListed = 40;

/// The card embedded in the model, overridden by the hub's settings for that name.
ModelSettings settings_within(const Model& model, const ModelSettings& given) {
    ModelSettings within;
    if (const auto card = model.metadata.find("convscope"); card != model.metadata.end()) {
        within = naming_file(model.file,
                             [&] { return parse_card(card->second, model.file.parent_path()); });
        // A model from elsewhere must not get to name files on this machine.
        if (within.labels_file != kImageNetLabels) within.labels_file.reset();
        within.inputs.clear();
    }
    if (const auto listed = model.is_in_memory ? std::nullopt : find_in_hub(model.name))
        within = listed->settings.over(within);
    if (given.weights) within = imported_settings(model, *given.weights).over(within);
    return within;
}

TensorId choose_output(const Graph& graph, const std::optional<std::string>& name) {
    if (!name) return default_output(graph);
    if (const std::optional<TensorId> tensor = graph.find(*name)) return *tensor;
    const auto name_of = [&](TensorId tensor) { return graph.tensors[tensor].name; };
    throw InputError(fmt::format("there is no output '{}'; the outputs are {}", *name,
                                 fmt::join(graph.outputs | std::views::transform(name_of), ", ")));
}

/// Merges `upper` over `lower`, whose output kind and labels hold only for its own output.
ModelSettings merged(const Graph& graph, const ModelSettings& upper, ModelSettings lower) {
    if (!upper.output_name) return upper.over(lower);
    const TensorId chosen = choose_output(graph, upper.output_name);
    const std::optional<TensorId> own =
        lower.output_name ? graph.find(*lower.output_name) : default_output(graph);
    if (chosen != own) {
        lower.output.reset();
        lower.task.reset();
        lower.head.reset();
        if (!own || !have_same_classes(graph, chosen, *own)) {
            lower.labels.reset();
            lower.labels_file.reset();
        }
    }
    return upper.over(lower);
}

Model configured(Model model, const ModelSettings& given) {
    const Path file = model.file;
    const Graph& graph = *model.graph;
    return naming_file(file, [&] {
        const ModelSettings stated =
            merged(graph, given, merged(graph, model.card_beside(), settings_within(model, given)));
        model.card = {.title = stated.title.value_or(""),
                      .output_tensor = choose_output(graph, stated.output_name),
                      .training_data = stated.training_data.value_or(""),
                      .accuracy = stated.accuracy.value_or(""),
                      .licence = stated.licence.value_or("")};
        model.unstated = {};
        model.unused_labels.reset();
        if (model.card.title.empty()) model.card.title = file.stem();
        settle_stated_task(model, stated);
        if (model.takes_images()) settle_preprocessing(model, stated);
        settle_labels(model, stated);
        settle_output_kind(model, stated.output.value_or(OutputKind::Unstated));
        infer_task(model);
        return std::move(model);
    });
}

std::string_view fit_phrase(Fit fit) {
    constexpr std::array<std::string_view, 6> kPhrases{"a centre crop",
                                                       "one digit, boxed and centred",
                                                       "the picture stretched",
                                                       "the whole picture with a border",
                                                       "the whole picture on grey",
                                                       "the whole picture on black"};
    return kPhrases[static_cast<int>(fit)];
}

std::string values_phrase(const Preprocessing& steps) {
    if (const Preset* preset = preset_of(steps)) return fmt::format("the {} preset", preset->name);
    return fmt::format("({} − [{}]) / [{}]", steps.order == ChannelOrder::Bgr ? "BGR" : "pixel",
                       fmt::join(steps.mean, ", "), fmt::join(steps.deviation, ", "));
}

}  // namespace

std::string Model::label(int index) const {
    // One name for a single value is that of class 1.
    if (card.labels.names.size() == 1 && !detector && class_count() == 2)
        return (index == 0 ? "not " : "") + card.labels.names[0];
    return index < std::ssize(card.labels.names) && has_classes()
               ? card.labels.names[index]
               : fmt::format("{} {}", has_classes() ? "class" : "value", index);
}

int Model::class_count() const {
    constexpr int kMostUnknownClasses = 100'000;
    if (detector) return detector->classes > 0 ? detector->classes : kMostUnknownClasses;
    if (task == Task::Segment)
        return std::max(graph->tensors[scores_of(*this)].layout().channels, 2);
    return card.is_binary ? 2 : output_count();
}

bool Model::ends_in_tail() const {
    return graph->tail && output() == graph->outputs.front() &&
           std::ranges::count(graph->declared_outputs, graph->tensors[output()].name) == 0;
}

std::int64_t Model::parameter_count() const {
    std::int64_t count = graph->parameter_count();
    for (const Node& node : graph->nodes) {
        const Parameters* own = parameters_of(node.op);
        const auto stored = stored_layers.find(graph->tensors[node.output].name);
        if (own == nullptr || stored == stored_layers.end()) continue;
        count -= std::ssize(own->weights->values) - element_count(stored->second.weights.shape);
        if (const auto& bias = stored->second.bias)
            count -= std::ssize(own->bias->values) - element_count(bias->shape);
    }
    return count;
}

TensorId Model::find_layer(const std::string& layer) const {
    if (const std::optional<TensorId> tensor = graph->find_layer(layer)) return *tensor;
    // A module that returns its input, such as a Dropout, has no node. Our own exports list those.
    if (const auto same = metadata.find("convscope.output_of." + layer); same != metadata.end()) {
        if (const std::optional<TensorId> tensor = graph->find(same->second)) return *tensor;
    }
    // If the list is too long, the names that contain what was typed come first.
    std::vector<std::string_view> names;
    for (const TensorDesc& tensor : graph->tensors) names.push_back(tensor.label());
    if (names.size() > kMostNamesListed) {
        std::ranges::stable_partition(
            names, [&](std::string_view n) { return n.find(layer) != std::string_view::npos; });
        names.resize(kMostNamesListed);
        names.emplace_back("and more; --export writes them all");
    }
    throw InputError(fmt::format("--layer: {} has no tensor '{}'; it has {}", name, layer,
                                 fmt::join(names, ", ")));
}

bool Model::gives_classes() const {
    // A detector's rows of boxes have several long axes, though they may be shown as units.
    const Shape& shape = graph->tensors[output()].shape;
    return output_count() > 0 && !card.is_embedding && !detector && !ends_in_tail() &&
           (shape.size() <= 2 || std::ranges::count(shape, output_count()) > 0) &&
           graph->tensors[output()].layout().is_vector();
}

ModelSettings Model::card_beside() const {
    return is_in_memory ? ModelSettings{} : read_card_beside(file);
}

ModelSettings Model::settings_in_force() const {
    ModelSettings all{.output_name = graph->tensors[output()].name,
                      .output = card.is_embedding ? OutputKind::Unstated : card.output,
                      .labels_file = card.labels_file};
    if (!card.labels_file && card.labels != Labels{}) all.labels = card.labels;
    if (is_task_stated) all.task = task;
    if (detector) all.head = detector->head;
    if (!takes_images()) return all;
    const Preprocessing& steps = card.preprocessing;
    if (!unstated.fit) all.fit = steps.framing.fit;
    all.resize = steps.framing.resize;
    all.interpolation = steps.framing.interpolation;
    if (steps.framing.rounding != Framing{}.rounding) all.rounding = steps.framing.rounding;
    all.sample_range = steps.sample_range;
    if (has_open_size) all.size = input_size();
    if (unstated.values) return all;
    if (const Preset* preset = preset_of(steps)) {
        all.preset = preset->name;
    } else {
        std::tie(all.order, all.mean, all.deviation) =
            std::tie(steps.order, steps.mean, steps.deviation);
    }
    return all;
}

std::vector<std::string> Model::warnings() const {
    std::vector<std::string> all;
    if (!left_out.empty()) {
        all.push_back(fmt::format("{} is shown only up to its unsupported operators: {}",
                                  file.filename().native(), fmt::join(left_out, ", ")));
    }
    if (has_open_size && !is_size_stated && takes_images()) {
        all.push_back(fmt::format(
            "{} takes pictures of any size; {}x{} is used, and --input-size sets another",
            file.filename().native(), input_size().width, input_size().height));
    }
    if (const std::optional<std::string> missing = missing_inputs(*this))
        all.push_back(*missing + "; zeros stand in");
    if (unused_labels) all.push_back(*unused_labels + "; the classes are shown by number");
    return all;
}

Path locate_model(const std::string& name) {
    const std::optional<HubModel> listed = find_in_hub(name);
    if (listed && !listed->is_downloaded()) {
        throw FileError(name,
                        fmt::format("this model is not here yet; --download {} fetches it", name));
    }
    return listed ? listed->local_file() : model_file(name);
}

Model load_model(const std::string& name, const ModelSettings& given, ImportOptions options) {
    return load_model(OnnxFile(locate_model(name)), name, given, std::move(options));
}

// NOLINTNEXTLINE(misc-no-recursion): once more at most.
Model load_model(const OnnxFile& source, const std::string& name, const ModelSettings& given,
                 ImportOptions options) {
    Model model{.name = name, .file = source.file(), .is_in_memory = source.is_in_memory()};
    model.metadata = source.metadata();
    model.stored_layers = source.stored_layers();
    const ModelSettings stated =
        given.over(model.card_beside().over(settings_within(model, given)));
    hold_inputs(source, stated.inputs, options);
    // An example's own size outranks a card's.
    const bool has_example =
        options.input_shape || !options.inputs.empty() || !options.known_shapes.empty();
    options.size = has_example ? given.size : stated.size;
    ImportedGraph imported = source.import(options);
    if (imported.has_open_size && !has_example && !options.size) {
        options.size = size_stated_elsewhere(model);
        if (options.size) imported = source.import(options);
    }
    model.held = imported.held;
    model.is_size_stated = has_example || options.size;
    model.graph = std::make_shared<Graph>(std::move(imported.graph));
    model.has_open_size = imported.has_open_size;
    model.left_out = std::move(imported.left_out);
    model.fingerprint = imported.fingerprint;
    model.file_fingerprint = source.fingerprint();
    if (!model.stored_layers.empty() && model.parameter_count() <= kMostTrainedParameters)
        model.source = source.self_contained();
    if (given.weights) model = with_imported_weights(std::move(model), *given.weights);
    model = configured(std::move(model), given);
    // Pictures are prepared as the card says, and that takes the graph.
    if (hold_pictures(model, stated.inputs, options))
        return load_model(source, name, given, std::move(options));
    return model;
}

Model with_settings(Model model, const ModelSettings& given) {
    return configured(std::move(model), given);
}

void save_choices(const Model& model, const ModelSettings& chosen, const ModelSettings& earlier) {
    const Path file = card_file_of(model.file);
    const ModelSettings card = read_card_beside(model.file);
    const ModelSettings all = naming_file(
        file, [&] { return merged(*model.graph, chosen, merged(*model.graph, card, earlier)); });
    const bool had_names = card.labels_file || card.labels.value_or(Labels{}) != Labels{};
    if (had_names && !all.labels && !all.labels_file) {
        throw FileError(file, fmt::format("its labels are for another output than '{}'; choose "
                                          "labels for this one, or Numbers, to replace them",
                                          all.output_name.value()));
    }
    write_file(file, card_text(all, std::filesystem::absolute(file).parent_path()));
}

Model with_stand_ins(Model model) {
    model.unstated = {};
    return model;
}

std::string describe(const Preprocessing& steps) {
    const Framing& framing = steps.framing;
    std::string text(fit_phrase(framing.fit));
    if (framing.resize)
        text +=
            fmt::format(", resized to {}x{} first", framing.resize->width, framing.resize->height);
    if (framing.interpolation != Interpolation::Bilinear)
        text += fmt::format(", {}", kInterpolationNames[static_cast<int>(framing.interpolation)]);
    return fmt::format("{}; {}", text, values_phrase(steps));
}

}  // namespace convscope
