#include "engine/model/edited_weights.hpp"

#include <bit>

namespace convscope {

Model with_edited_weights(Model model, const WeightEdits& edits) {
    model.graph = with_edits(*model.graph, edits);
    // Caches of results go by the fingerprint.
    for (const auto& [weight, value] : edits) {
        for (const int part :
             {weight.layer, weight.channel, weight.index, std::bit_cast<int>(value)})
            model.fingerprint = model.fingerprint * 1'000'003 + static_cast<unsigned>(part);
    }
    model.card.accuracy.clear();
    return model;
}

}  // namespace convscope
