#include "engine/model/imported_weights.hpp"

#include <cstring>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/io/number_list.hpp"

namespace convscope {
namespace {

constexpr std::string_view kSimard = "lenet-simard";
constexpr std::string_view kZfnet = "zfnet";

Parameters parameters_from(const Tensor& by_output, const Node& layer, Floats bias) {
    const bool is_dense = is_one_of<op::Dense>(layer.op);
    Tensor weights = is_dense ? transposed(by_output, {1, 0}) : by_output;
    weights.shape = parameters_of(layer.op)->weights->shape;
    const Shape outputs{std::ssize(bias)};
    return {std::make_shared<Tensor>(std::move(weights)),
            std::make_shared<Tensor>(outputs, std::move(bias))};
}

/// The shape of the layer's weights as a matrix: [outputs, weights per output].
Shape weight_rows_of(const Node& layer) {
    const Parameters& own = *parameters_of(layer.op);
    const auto outputs = std::ssize(own.bias->values);
    return {outputs, std::ssize(own.weights->values) / outputs};
}

/// Each record is a bias and its weights. A filter's are stored as HWC, and a filter with several
/// channels is followed by five unused values.
Parameters read_records(const std::string& bytes, const Node& layer) {
    const Shape rows = weight_rows_of(layer);
    const Shape& filters = parameters_of(layer.op)->weights->shape;
    const bool has_channels = filters.size() == 4 && filters[1] > 1;
    const std::int64_t record = 1 + rows[1] + (has_channels ? 5 : 0);
    if (const std::size_t wanted = rows[0] * record * sizeof(float); bytes.size() != wanted) {
        throw InputError(fmt::format("it has {} bytes ({} values), and the layer takes {} ({})",
                                     bytes.size(), bytes.size() / sizeof(float), wanted,
                                     wanted / sizeof(float)));
    }
    Tensor weights = Tensor::with_shape(rows);
    Floats bias(rows[0]);
    for (std::int64_t out = 0; out < rows[0]; ++out) {
        const char* first = bytes.data() + out * record * sizeof(float);
        std::memcpy(&bias[out], first, sizeof(float));
        std::memcpy(&weights.values[out * rows[1]], first + sizeof(float), rows[1] * sizeof(float));
    }
    if (has_channels) {
        weights.shape = {filters[0], filters[2], filters[3], filters[1]};
        weights = transposed(weights, {0, 3, 1, 2});
    }
    return parameters_from(weights, layer, std::move(bias));
}

Parameters read_numbers(const std::string& text, const Node& layer) {
    const Shape rows = weight_rows_of(layer);
    std::optional<Floats> numbers = parse_number_list(text);
    if (!numbers) throw InputError("this is not a list of numbers");
    if (std::ssize(*numbers) != element_count(rows)) {
        throw InputError(fmt::format("it has {} numbers, and the layer takes {}", numbers->size(),
                                     element_count(rows)));
    }
    Parameters parameters =
        parameters_from({rows, std::move(*numbers)}, layer, Floats(rows[0], 0.0F));
    parameters.has_bias = false;
    return parameters;
}

}  // namespace

Model with_imported_weights(Model model, const Path& folder) {
    if (model.name != kSimard && model.name != kZfnet) {
        throw InputError(
            fmt::format("--weights is for {} and {}, and not for {}", kSimard, kZfnet, model.name));
    }
    if (!is_folder(folder)) throw FileError(folder, "there is no such folder of weights");
    const bool is_simard = model.name == kSimard;
    LayerParameters replaced;
    for (const Node& layer : model.graph->nodes) {
        if (!has_filters(layer.op)) continue;
        const std::size_t number = replaced.size() + 1;
        const Path file = folder / (is_simard ? fmt::format("lw{}.wei", number)
                                              : fmt::format("layer{}.txt", number));
        const std::string bytes = read_file(file);
        model.fingerprint = model.fingerprint * 31 + std::hash<std::string>{}(bytes);
        replaced[layer.output] = naming_file(file, [&] {
            return is_simard ? read_records(bytes, layer) : read_numbers(bytes, layer);
        });
    }
    model.graph = with_parameters(*model.graph, replaced);
    return model;
}

ModelSettings imported_settings(const Model& model, const Path& folder) {
    ModelSettings settings{.training_data = "The weights are those in " + folder.string(),
                           .accuracy = "",
                           .licence = ""};
    if (model.name == kZfnet) settings.preset = "raw";
    return settings;
}

}  // namespace convscope
