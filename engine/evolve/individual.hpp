// One evolved network, and its file. docs/formats.md gives the format.
#pragma once

#include "engine/evolve/fitness_problem.hpp"

namespace convscope {

struct Individual {
    FitnessProblem task = FitnessProblem::Xor;
    std::vector<std::uint8_t> bytes;
    std::vector<float> floats;

    bool operator==(const Individual&) const = default;
};

void save_individual(const Individual& individual, const Path& file);
Individual load_individual(const Path& file);

}  // namespace convscope
