#include "engine/explain/result.hpp"

namespace convscope {

NamedTensors arrays_of(const ExplainResult& result, const TensorDesc& input) {
    if (const auto* grid = std::get_if<ScoreGrid>(&result.kind)) {
        if (grid->winners.values.empty())
            return {{"map", result.map}, {"activations", grid->activations}};
        return {
            {"map", result.map}, {"winners", grid->winners}, {"activations", grid->activations}};
    }
    const bool is_large_canvas = std::holds_alternative<SynthesisedInput>(result.kind) &&
                                 std::ssize(result.map.values) > input.count();
    if (std::holds_alternative<Heatmap>(result.kind) || is_large_canvas)
        return {{"map", result.map}};
    const auto* gallery = std::get_if<Gallery>(&result.kind);
    if (!gallery) {
        NamedTensors arrays;  // A list in braces would copy the map again.
        arrays.emplace_back("map", input.in_model_order(result.map));
        return arrays;
    }

    const auto count = std::ssize(gallery->patches);
    Tensor deconvs{gallery->patches.empty() ? Shape{0} : gallery->patches[0].deconv.shape, {}};
    deconvs.shape[0] = count;
    Tensor activations{{count}, {}};
    Tensor fields{{count, 4}, {}};
    for (const Patch& patch : gallery->patches) {
        deconvs.values.insert(deconvs.values.end(), patch.deconv.values.begin(),
                              patch.deconv.values.end());
        activations.values.push_back(patch.activation);
        for (const int edge :
             {patch.field.top, patch.field.left, patch.field.bottom, patch.field.right}) {
            fields.values.push_back(static_cast<float>(edge));
        }
    }
    return {{"map", count > 0 ? input.in_model_order(deconvs) : deconvs},
            {"activations", activations},
            {"fields", fields}};
}

}  // namespace convscope
