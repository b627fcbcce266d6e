#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/model/model.hpp"
#include "engine/runtime/ablation.hpp"

namespace convscope {

/// An ablation as the user writes it, before there is a model.
struct NamedAblation {
    std::string layer;
    int channel = 0;
    float factor = 0;
};

/// Parses "LAYER:CHANNEL" or "LAYER:CHANNEL=FACTOR". A layer's name may hold colons too.
std::optional<NamedAblation> parse_ablation(std::string_view text);

/// Throws an InputError if the model has no such layer or channel, or one is named twice.
std::vector<Ablation> ablations_in(const Model& model, std::span<const NamedAblation> named);

/// What a plan must keep for `wanted` to be read: all, if there are ablations.
std::optional<std::vector<TensorId>> tensors_to_keep(std::vector<TensorId> wanted,
                                                     std::span<const Ablation> ablations);

}  // namespace convscope
