#include "engine/model/named_ablation.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace convscope {

std::optional<NamedAblation> parse_ablation(std::string_view text) {
    const std::size_t colon = text.rfind(':');
    if (colon == std::string_view::npos || colon == 0) return std::nullopt;
    const std::size_t equals = std::min(text.find('=', colon), text.size());
    const auto channel = parse_integer(text.substr(colon + 1, equals - colon - 1));
    if (!channel || *channel < 0 || *channel > kLargestTensor) return std::nullopt;
    NamedAblation named{std::string(text.substr(0, colon)), static_cast<int>(*channel)};
    if (equals == text.size()) return named;
    const char* const last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data() + equals + 1, last, named.factor);
    if (error != std::errc{} || end != last || !std::isfinite(named.factor) || named.factor < 0)
        return std::nullopt;
    return named;
}

std::vector<Ablation> ablations_in(const Model& model, std::span<const NamedAblation> named) {
    std::vector<Ablation> ablations;
    for (const NamedAblation& each : named) {
        const TensorId tensor = model.find_layer(each.layer);
        const TensorDesc& info = model.graph->tensors[tensor];
        if (each.channel >= info.layout().channels) {
            throw InputError(fmt::format("--ablate: {} has channels 0 to {}, and no {}",
                                         info.label(), info.layout().channels - 1, each.channel));
        }
        if (std::ranges::any_of(ablations, [&](const Ablation& earlier) {
                return earlier.tensor == tensor && earlier.channel == each.channel;
            })) {
            throw InputError(fmt::format("--ablate: channel {} of {} is named twice", each.channel,
                                         info.label()));
        }
        ablations.push_back({tensor, each.channel, each.factor});
    }
    return ablations;
}

std::optional<std::vector<TensorId>> tensors_to_keep(std::vector<TensorId> wanted,
                                                     std::span<const Ablation> ablations) {
    return ablations.empty() ? std::optional(std::move(wanted)) : std::nullopt;
}

}  // namespace convscope
