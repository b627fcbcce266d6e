#include "engine/explain/baseline.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/image/blur.hpp"

namespace convscope {

Floats baseline_for(const Model& model, const Floats& input, Baseline kind) {
    const MapLayout layout = model.input().layout();
    Floats values = kind == Baseline::Blur ? input : Floats(input.size(), 0.0F);
    if (kind == Baseline::Zero) return values;
    if (kind == Baseline::Blur) {
        for (std::size_t first = 0; first < values.size(); first += layout.slice())
            blur(std::span(values).subspan(first, layout.slice()), {layout.width, layout.height},
                 std::max(layout.width, layout.height) / 10.0);
        return values;
    }
    if (!model.takes_images() || model.unstated.values)
        throw InputError(fmt::format(
            "{} has no preprocessing that says what {} is; give a --preset, or another baseline",
            model.name, kBaselineNames[static_cast<int>(kind)]));
    const Preprocessing& steps = model.card.preprocessing;
    const float level = kind == Baseline::White ? 255 : 0;
    for (int channel = 0; channel < layout.channels; ++channel)
        std::fill_n(&values[channel * layout.plane()], layout.plane(),
                    (level - steps.mean[channel]) / steps.deviation[channel]);
    return values;
}

}  // namespace convscope
