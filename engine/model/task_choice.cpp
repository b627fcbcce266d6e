#include "engine/model/task_choice.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/model/card/labels.hpp"
#include "engine/model/card/library_config.hpp"
#include "engine/model/target.hpp"

namespace convscope {
namespace {

std::string metadata_of(const Model& model, const std::string& key) {
    const auto found = model.metadata.find(key);
    return found == model.metadata.end() ? "" : found->second;
}

bool has_node(const Graph& graph, std::string_view type) {
    return std::ranges::count(graph.nodes, type, &Node::type) > 0;
}

bool names_output(const Graph& graph, std::string_view part) {
    return std::ranges::any_of(graph.declared_outputs, [&](const std::string& name) {
        return name.find(part) != std::string::npos;
    });
}

/// Ultralytics' segmenters and pose models have more rows after the classes.
int classes_named_within(const Model& model) try {
    return static_cast<int>(parse_labels(metadata_of(model, "names"), 0).names.size());
} catch (const InputError&) {
    return 0;
}

std::optional<Detector> as_detr(const Model& model, const Shape& logits,
                                const ModelSettings& stated) {
    const Graph& graph = *model.graph;
    const auto boxes = std::ranges::find_if(graph.outputs, [&](TensorId output) {
        return output != model.output() && graph.tensors[output].shape == Shape{1, logits[1], 4};
    });
    if (boxes == graph.outputs.end()) return std::nullopt;
    // Later members of the family have a sigmoid for each class, and most of those sample a grid.
    const auto config =
        model.is_in_memory ? std::nullopt : read_library_config(model.file, std::nullopt);
    bool has_background =
        config && config->classes ? config->classes != logits[2] : !has_node(graph, "GridSample");
    if (stated.output == OutputKind::Multilabel || stated.output == OutputKind::Logits)
        has_background = stated.output == OutputKind::Logits;
    return Detector{Head::Detr, static_cast<int>(logits[2]) - (has_background ? 1 : 0), *boxes,
                    has_background};
}

/// None if the output cannot be laid out so.
std::optional<Detector> detector_as(const Model& model, Head head,
                                    const ModelSettings& stated = {}) {
    const Graph& graph = *model.graph;
    const Shape& shape = graph.tensors[model.output()].shape;
    if (!model.takes_images() || !model.left_out.empty()) return std::nullopt;
    if (head == Head::Boxes) {
        const bool is_table = shape.size() >= 2 && shape.back() == 6;
        const bool has_columns =
            graph.declared_outputs.size() >= 3 && (names_output(graph, "box") || shape.size() < 4);
        return model.ends_in_tail() || is_table || has_columns
                   ? std::optional(Detector{head, classes_named_within(model)})
                   : std::nullopt;
    }
    if (model.ends_in_tail() || shape.size() != 3 || shape[0] != 1) return std::nullopt;
    if (head == Head::Detr) return as_detr(model, shape, stated);
    const bool is_v8 = head == Head::YoloV8;
    const std::int64_t rows = shape[is_v8 ? 2 : 1];
    auto classes = static_cast<int>(is_v8 ? shape[1] - 4 : shape[2] - 5);
    if (classes < 1 || (is_v8 ? rows < classes : graph.tensors[model.output()].tokens.has_value()))
        return std::nullopt;
    if (head == Head::YoloX && yolo_strides(model.input_size(), rows).empty()) return std::nullopt;
    if (const int named = classes_named_within(model); named > 0)
        classes = std::min(classes, named);
    return Detector{
        .head = head, .classes = classes, .is_raw = head == Head::YoloX && !has_node(graph, "Exp")};
}

/// The head that the files themselves name, if any.
std::vector<Head> heads_by_evidence(const Model& model) {
    const Graph& graph = *model.graph;
    const std::string task = metadata_of(model, "task");
    const Shape& shape = graph.tensors[model.output()].shape;
    const bool is_by_ultralytics = task == "detect" || task == "segment" || task == "pose";
    if (is_by_ultralytics && metadata_of(model, "description").find("DETR") != std::string::npos)
        return {};
    if (is_by_ultralytics)
        return {model.ends_in_tail() || (shape.size() == 3 && shape[2] < shape[1]) ? Head::Boxes
                                                                                   : Head::YoloV8};
    if (task.empty() && model.metadata.contains("stride") && model.metadata.contains("names"))
        return {Head::YoloV5};
    if (names_output(graph, "pred_boxes")) return {Head::Detr};
    const bool has_columns =
        graph.declared_outputs.size() >= 3 &&
        (model.ends_in_tail() || (names_output(graph, "box") && names_output(graph, "score")));
    return has_columns ? std::vector{Head::Boxes} : std::vector<Head>{};
}

std::vector<Head> fitting_heads(const Model& model) {
    std::vector<Head> heads;
    for (const Head head : {Head::YoloV5, Head::YoloV8, Head::YoloX, Head::Detr, Head::Boxes}) {
        const std::optional<Detector> detector = detector_as(model, head);
        // A table with more columns than rows is no list of YOLOv5's anchors.
        if (detector && (head != Head::YoloV5 ||
                         detector->classes < model.graph->tensors[model.output()].shape[1]))
            heads.push_back(head);
    }
    return heads;
}

InputError misfit(const Model& model, std::string_view what) {
    std::vector<std::string> flags;
    for (const ModelSettings& choice : task_choices(model)) flags.push_back(flags_of_task(choice));
    const TensorDesc& output = model.graph->tensors[model.output()];
    return InputError{fmt::format("the output '{}' is {}, which {}{}{}", output.name,
                                  format_shape(output.shape), what,
                                  flags.empty() ? "" : "; it fits ", fmt::join(flags, ", "))};
}

void settle_detector(Model& model, const ModelSettings& stated) {
    const bool is_asked_for = stated.head || stated.task == Task::Detect;
    if (stated.head && stated.task.value_or(Task::Detect) != Task::Detect)
        throw InputError("a head is for the task detect");
    if (stated.task && !is_asked_for) return;
    std::vector<Head> heads = stated.head ? std::vector{*stated.head} : heads_by_evidence(model);
    if (heads.empty() && is_asked_for) heads = fitting_heads(model);
    if (heads.size() == 1) model.detector = detector_as(model, heads[0], stated);
    if (model.detector || !is_asked_for) return;
    throw misfit(model, stated.head ? fmt::format("is not the head {}",
                                                  kHeadNames[static_cast<int>(*stated.head)])
                                    : "does not say which head it is");
}

bool gives_maps(const Model& model) {
    const TensorDesc& scores = model.graph->tensors[scores_of(model)];
    return !model.ends_in_tail() && !scores.tokens && !scores.is_folded() &&
           scores.layout().height > 1 && (gives_class_maps(model) || scores.is_picture());
}

/// Whether a softmax, a sigmoid or an ArgMax makes the output.
bool gives_shares(const Model& model) {
    const Graph& graph = *model.graph;
    const Node* source = graph.producer(graph.before_reshapes(model.output()));
    return scores_of(model) != model.output() || model.card.output == OutputKind::Probabilities ||
           (source != nullptr && source->type == "Sigmoid" &&
            graph.tensors[model.output()].layout().channels == 1);
}

Task task_of_maps(const Model& model) {
    const MapLayout maps = model.graph->tensors[scores_of(model)].layout();
    const MapLayout input = model.input().layout();
    // Coarser maps may be a detector's, or a backbone's features. SegFormer's are a quarter.
    const bool is_named = std::ssize(model.card.labels.names) == maps.channels;
    if (maps.plane() < input.plane() / 20 && !is_named) return Task::Unknown;
    if (is_named || gives_shares(model)) return Task::Segment;
    // A detector's table of rows has the rank of a grey picture, but not its proportions.
    const double stretch = 1.0 * maps.width * input.height / maps.height / input.width;
    if (model.takes_images() && (stretch > 2 || stretch < 0.5)) return Task::Unknown;
    if (maps.depth == 1 && (maps.channels == 1 || maps.channels == 3) &&
        !names_output(*model.graph, "logits"))
        return Task::Picture;
    return maps.plane() >= input.plane() || names_output(*model.graph, "logits") ? Task::Segment
                                                                                 : Task::Unknown;
}

}  // namespace

std::vector<int> yolo_strides(PictureSize input, std::int64_t cells) {
    std::vector<int> strides;
    for (int stride = 8; stride <= 64 && cells > 0; stride *= 2) {
        strides.push_back(stride);
        cells -= std::int64_t{input.width / stride} * (input.height / stride);
    }
    return cells == 0 ? strides : std::vector<int>{};
}

ModelSettings preprocessing_for(Head head) {
    if (head == Head::Boxes) return {.fit = Fit::Stretch};
    if (head == Head::Detr) return {.fit = Fit::Stretch, .preset = "torchvision"};
    ModelSettings settings{
        .fit = Fit::Letterbox, .interpolation = Interpolation::Linear, .preset = "0..1"};
    return head == Head::YoloX
               ? ModelSettings{.preset = "raw", .order = ChannelOrder::Bgr}.over(settings)
               : settings;
}

void settle_stated_task(Model& model, const ModelSettings& stated) {
    model.detector.reset();
    model.task = Task::Unknown;
    model.is_task_stated = stated.task.has_value();
    settle_detector(model, stated);
    const Task task = model.detector ? Task::Detect : stated.task.value_or(Task::Unknown);
    const TensorDesc& output = model.graph->tensors[model.output()];
    if (task == Task::Classify && !model.gives_classes())
        throw misfit(model, "is not a score for each class");
    if (task == Task::Segment && !gives_maps(model))
        throw misfit(model, "is not a map for each class");
    if (task == Task::Picture && !output.is_picture()) throw misfit(model, "is no picture");
    if (task == Task::Embed && (model.ends_in_tail() || output.count() == 0))
        throw misfit(model, "is no embedding");
    model.task = task;
}

void infer_task(Model& model) {
    const Graph& graph = *model.graph;
    if (model.is_task_stated)
        model.card.is_embedding =
            model.task == Task::Embed && graph.tensors[model.output()].layout().is_vector();
    if (model.task != Task::Unknown || !model.left_out.empty()) return;
    const std::string& name = graph.tensors[model.output()].name;
    const bool is_own = std::ranges::count(graph.declared_outputs, name) > 0;
    const bool is_named_so =
        name.ends_with("_embeds") || name == "pooler_output" || name == "last_hidden_state";
    if (model.card.is_embedding || (is_own && model.card.labels.names.empty() &&
                                    (is_named_so || graph.tensors[model.output()].tokens))) {
        model.card.is_embedding = graph.tensors[model.output()].layout().is_vector();
        model.task = Task::Embed;
    } else if (gives_maps(model)) {
        model.task = is_own ? task_of_maps(model) : Task::Unknown;
    } else if (model.gives_classes()) {
        model.task = Task::Classify;
    }
}

std::vector<ModelSettings> task_choices(const Model& model) {
    std::vector<ModelSettings> choices;
    for (const Head head : fitting_heads(model)) choices.push_back({.head = head});
    if (!gives_maps(model) || !model.left_out.empty()) return choices;
    choices.push_back({.task = Task::Segment});
    choices.push_back(
        {.task = model.graph->tensors[model.output()].is_picture() ? Task::Picture : Task::Embed});
    return choices;
}

std::string flags_of_task(const ModelSettings& choice) {
    if (choice.head) return fmt::format("--head {}", kHeadNames[static_cast<int>(*choice.head)]);
    return fmt::format("--task {}", kTaskNames[static_cast<int>(choice.task.value())]);
}

}  // namespace convscope
