// The problem that a population evolves to solve.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "engine/base/files.hpp"
#include "kernels/common/packed.hpp"

namespace convscope {

enum class FitnessProblem : std::uint8_t { And, Or, Xor, Digits };

constexpr std::array<std::string_view, 4> kFitnessProblemNames{"and", "or", "xor", "digits"};

struct Cases {
    std::vector<std::uint32_t> inputs;
    std::vector<std::uint32_t> answers;  ///< The wanted bits, or the class.

    int count() const { return static_cast<int>(answers.size()); }
};

struct FitnessCases {
    FitnessProblem task = FitnessProblem::Xor;
    kernels::PackedNetwork network;
    Cases cases;  ///< The cases on which fitness is measured.
    Cases test;   ///< Held-out cases. A logic problem has none, and repeats `cases`.
    std::vector<std::string> left_out;  ///< A message for each unreadable picture.

    /// The score of an individual that gets every case in `of` right.
    int full_score(const Cases& of) const;
};

/// The logic problems combine two vectors of two bits; xor has a hidden layer of signs. The digits'
/// network is a byte-weight head on the 84 bits `relu4 > 0` of lenet5.
kernels::PackedNetwork network_for(FitnessProblem task);

/// `digits` names a data set as in load_split, and is read only for FitnessProblem::Digits.
FitnessCases make_fitness_cases(FitnessProblem task, kernels::DeviceKind device,
                                const Path& digits);

}  // namespace convscope
