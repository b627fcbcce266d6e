// The best individual of a population.
#pragma once

#include "app/views/evolve/evolution_run.hpp"
#include "app/widgets/ui.hpp"

namespace convscope::app {

/// A table for each layer, with a row for each neuron: its weights, then its threshold.
void draw_best_weights(Ui& ui, Rect area, const EvolutionReport& report, Theme theme);

/// A row for each of the first test cases: every layer's values, and the wanted answer.
void draw_best_bits(Ui& ui, Rect area, const EvolutionReport& report, Theme theme);

}  // namespace convscope::app
