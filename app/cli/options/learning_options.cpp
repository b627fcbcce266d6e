// The options of --train and --evolve.
#include "app/cli/options/option_table.hpp"
#include "app/cli/options/option_types.hpp"

namespace convscope::app {

void add_training_options(OptionTable& table) {
    CLI::App& app = table.app;
    TrainingOptions& training = table.options.training;
    for (CLI::Option* option :
         {add_number(app, "--epochs", training.epochs, 1, 10'000, "Times through the data (10)"),
          add_choice(app, "--optimiser", training.optimiser,
                     choices_named<Optimiser>(kOptimiserNames),
                     "SGD with momentum, or Adam (adam)"),
          add_number(app, "--rate", training.rate, 0.0F, 1e6F,
                     "At the start; it falls to zero (0.003; 0.03 for sgd)"),
          add_number(app, "--momentum", training.momentum, 0.0F, 1.0F, "For sgd (0.9)"),
          add_number(app, "--shift", training.shift, 0, 64,
                     "Move examples by up to N pixels (0)")}) {
        table.only_for({Mode::Train},
                       option->group("With --train, which also takes --batch (128)"));
    }
    table.only_for({Mode::Train, Mode::Evolve}, add_number(app, "--seed", training.seed, 0, 1 << 30,
                                                           "The same seed gives the same run (1)")
                                                    ->group("With --train or --evolve"));
}

void add_evolution_options(OptionTable& table) {
    CLI::App& app = table.app;
    EvolutionOptions& evolution = table.options.evolution;
    kernels::Variation& variation = evolution.variation;
    for (CLI::Option* option :
         {add_number(app, "--generations", table.options.generations, 0, 100'000'000,
                     "At most (10,000; 300 for digits)"),
          add_number(app, "--population", evolution.population, 2, 16'384, "Individuals (128)"),
          add_choice(app, "--crossover", variation.crossover,
                     choices_named<kernels::Crossover>(kCrossoverNames),
                     "What two parents swap (weight)")
              ->type_name("UNIT"),
          add_number(app, "--mutation", variation.mutation, 0.0F, 1.0F,
                     "The share of genes that change (0.03)"),
          add_number(app, "--reset", variation.reset, 0.0F, 1.0F,
                     "The share that is set to zero (0.001)"),
          add_text(app, "--from", "FILE.json", table.options.ancestor,
                   "Start from a saved individual")}) {
        table.only_for({Mode::Evolve}, option->group("With --evolve"));
    }
}

}  // namespace convscope::app
