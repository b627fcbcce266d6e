#include "engine/train/saving.hpp"

#include <fmt/core.h>

#include "engine/io/mark.hpp"
#include "engine/model/card/card.hpp"
#include "engine/model/saving.hpp"

namespace convscope {

void save_trained(const Model& model, const Path& file) {
    std::map<std::string, Floats> initializers;
    const auto store = [&](const StoredValues& stored, const Tensor& tensor) {
        initializers[stored.name].assign(tensor.values.begin(),
                                         tensor.values.begin() + element_count(stored.shape));
    };
    for (const Node& node : model.graph->nodes) {
        const Parameters* own = parameters_of(node.op);
        if (!own) continue;
        const StoredLayer& stored = model.stored_layers.at(model.graph->tensors[node.output].name);
        store(stored.weights,
              stored.is_transposed ? transposed(*own->weights, {1, 0}) : *own->weights);
        if (stored.bias) store(*stored.bias, *own->bias);
    }
    const ModelSettings settings = portable_settings(model);
    write_file(file,
               with_mark(model.source.value().bytes_with(initializers, card_text(settings, {})),
                         FileKind::Model));
}

std::string accuracy_phrase(double accuracy, std::size_t examples) {
    return fmt::format("{:.2f}% on {} test examples", 100 * accuracy, examples);
}

}  // namespace convscope
