// What a population is asked to do.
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
    Cases cases;  ///< What fitness is counted on.
    Cases test;   ///< Never seen by the population. For a logic task, the same cases.
    std::vector<std::string> left_out;  ///< Why, for each picture that could not be read.

    /// The marks of an individual that gets all of `of` right.
    int full_score(const Cases& of) const;
};

/// The logic tasks combine two vectors of two bits; xor has a hidden layer of signs. The digits'
/// network is a byte-weight head on the 84 bits `relu4 > 0` of lenet5.
kernels::PackedNetwork network_for(FitnessProblem task);

/// `digits` is as for load_split, and is read only for that task.
FitnessCases make_fitness_cases(FitnessProblem task, kernels::DeviceKind device,
                                const Path& digits);

}  // namespace convscope
