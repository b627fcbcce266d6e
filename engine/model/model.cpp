#include "engine/model/model.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"

namespace convscope {
namespace {

constexpr int kCardFormat = 1;

template <class Value>
Value choose(const nlohmann::json& word, const std::map<std::string, Value>& choices) {
    const auto found = choices.find(word.get<std::string>());
    if (found == choices.end()) {
        throw InputError(fmt::format("the model's card has the unknown setting {}", word.dump()));
    }
    return found->second;
}

ModelCard parse_card(const std::string& text) try {
    const auto json = nlohmann::json::parse(text);
    if (const int format = json.at("format"); format != kCardFormat) {
        throw InputError(fmt::format("the model's card has format {}, and this convscope reads {}",
                                     format, kCardFormat));
    }
    const auto& preprocessing = json.at("preprocessing");
    const std::vector<std::string> none;
    return {.title = json.value("title", ""),
            .preprocessing = {.fit = choose<Fit>(preprocessing.at("fit"),
                                                 {{"crop", Fit::Crop}, {"digit", Fit::Digit}}),
                              .mean = preprocessing.at("mean").get<std::vector<float>>(),
                              .deviation = preprocessing.at("deviation").get<std::vector<float>>()},
            .output =
                choose<OutputKind>(json.at("output"), {{"logits", OutputKind::Logits},
                                                       {"probabilities", OutputKind::Probabilities},
                                                       {"scores", OutputKind::Scores}}),
            .labels = json.value("labels", none),
            .class_ids = json.value("class_ids", none),
            .training_data = json.value("training_data", ""),
            .accuracy = json.value("accuracy", ""),
            .licence = json.value("licence", "")};
} catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("the model's card is damaged: {}", error.what()));
}

ModelCard guess_card(const Model& model) {
    const Graph& graph = *model.graph;
    TensorId last = model.output();
    while (graph.made_by<op::Reshape>(last)) last = graph.producer(last)->inputs[0];
    const Preprocessing torchvision{
        Fit::Crop, {123.675F, 116.28F, 103.53F}, {58.395F, 57.12F, 57.375F}};
    const Preprocessing unit_range{Fit::Crop, {0}, {255}};
    return {
        .preprocessing = model.input().layout().channels == 3 ? torchvision : unit_range,
        .output = graph.made_by<op::Softmax>(last) ? OutputKind::Probabilities : OutputKind::Logits,
        .is_guess = true};
}

void check_preprocessing(const Model& model) {
    const Preprocessing& steps = model.card.preprocessing;
    const std::size_t channels = model.input().layout().channels;
    if (steps.mean.size() != channels || steps.deviation.size() != channels ||
        std::ranges::count(steps.deviation, 0.0F) > 0) {
        throw InputError(fmt::format(
            "the model's card needs a mean and a deviation other than 0 for each of {} channels",
            channels));
    }
}

}  // namespace

std::string Model::label(int index) const {
    return index < std::ssize(card.labels) ? card.labels[index] : fmt::format("class {}", index);
}

TensorId Model::find_layer(const std::string& layer) const {
    if (const std::optional<TensorId> tensor = graph->find(layer)) return *tensor;
    const auto names = graph->tensors | std::views::transform(&TensorInfo::name);
    throw InputError(fmt::format("--layer: {} has no tensor '{}'; it has {}", name, layer,
                                 fmt::join(names, ", ")));
}

bool Model::takes_images() const {
    const Shape& shape = input().shape;
    return shape.size() == 4 && shape[0] == 1 && (shape[1] == 1 || shape[1] == 3) &&
           input().count() > 0;
}

std::string Model::guess_notice() const {
    if (!card.is_guess || !takes_images()) return {};
    return fmt::format("{} does not say how to prepare images; guessing a centre crop and {}", name,
                       input().shape[1] == 3 ? "torchvision's mean and deviation" : "grey in 0..1");
}

Model load_model(const std::string& name, const ImportOptions& options) {
    const Path file = model_file(name);
    ImportedModel imported = import_onnx(file, options);
    Model model{.name = name,
                .graph = std::make_shared<Graph>(std::move(imported.graph)),
                .fingerprint = imported.fingerprint};
    naming_file(file, [&] {
        const auto card = imported.metadata.find("convscope");
        model.card = card == imported.metadata.end() ? guess_card(model) : parse_card(card->second);
        if (model.takes_images()) check_preprocessing(model);
    });
    if (model.card.title.empty()) model.card.title = file.stem();
    return model;
}

}  // namespace convscope
