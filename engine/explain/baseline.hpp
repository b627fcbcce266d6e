// Inputs that stand for the absence of what an input shows.
#pragma once

#include <array>

#include "engine/model/model.hpp"

namespace convscope {

/// `Zero` is a tensor of zeros, which is the preprocessing's mean colour.
enum class Baseline : std::uint8_t { Zero, Black, White, Blur };

constexpr std::array<std::string_view, 4> kBaselineNames{"zero", "black", "white", "blur"};

/// Throws an InputError if it is a colour, and the model's preprocessing does not say what that is.
Floats baseline_for(const Model& model, const Floats& input, Baseline kind);

}  // namespace convscope
