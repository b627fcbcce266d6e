#include "engine/model/saving.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/io/mark.hpp"
#include "engine/model/card/card.hpp"

namespace convscope {
namespace {

Graph imported_like(const OnnxFile& source, const Model& model) {
    ImportOptions options{.is_partial = !model.left_out.empty()};
    if (model.has_open_size) options.input_shape = model.input().shape;
    Graph graph = source.import(options).graph;
    if (graph.tensor_count() != model.graph->tensor_count())
        throw FileError(model.file, "it cannot be written with other weights");
    return graph;
}

/// The layers whose parameters differ by more than `tolerance` times the value.
std::vector<TensorId> differing_layers(const Graph& one, const Graph& other, float tolerance) {
    const auto is_close = [tolerance](float a, float b) {
        // float16 has steps of 6e-8 near zero.
        return !(std::abs(a - b) > tolerance * (std::abs(a) + 1e-4F));
    };
    std::vector<TensorId> layers;
    for (const Node& node : one.nodes) {
        if (!has_filters(node.op)) continue;
        const Parameters& own = *parameters_of(node.op);
        const Parameters* others = parameters_of(other.producer(node.output)->op);
        if (others == nullptr ||
            !std::ranges::equal(own.weights->values, others->weights->values, is_close) ||
            !std::ranges::equal(own.bias->values, others->bias->values, is_close))
            layers.push_back(node.output);
    }
    return layers;
}

OnnxFile source_of(const Model& model) {
    if (model.source) return *model.source;
    const OnnxFile source(model.file);
    if (source.fingerprint() != model.file_fingerprint) {
        throw FileError(model.file,
                        "it has changed since it was loaded; load it again (F5), and then save");
    }
    const std::optional<OnnxFile> whole = source.self_contained(kLargestFileBytes / 2);
    if (!whole) throw FileError(model.file, "its external data is missing, or is over 1 GiB");
    return *whole;
}

}  // namespace

ModelSettings portable_settings(const Model& model) {
    ModelSettings settings = model.settings_in_force();
    settings.labels_file.reset();
    settings.labels = model.card.labels;
    settings.title = model.card.title;
    settings.training_data = model.card.training_data;
    settings.accuracy = model.card.accuracy;
    settings.licence = model.card.licence;
    return settings;
}

void save_model(const Model& model, const Path& file) {
    constexpr float kHalfPrecision = 1e-3F;
    const OnnxFile source = source_of(model);
    const Graph& graph = *model.graph;
    const std::vector<TensorId> layers = differing_layers(graph, imported_like(source, model), 0);
    const OnnxFile changed = source.with_layers(graph, layers);
    if (!layers.empty()) {
        // What will be read must be what is on screen.
        const auto wrong = differing_layers(graph, imported_like(changed, model), kHalfPrecision);
        if (!wrong.empty()) {
            throw InputError(fmt::format("the weights of {} cannot be held in its type",
                                         graph.tensors[wrong.front()].label()));
        }
    }
    write_file(file,
               with_mark(changed.bytes_with({}, card_text(portable_settings(model), {}), true),
                         FileKind::Model));
}

}  // namespace convscope
