#pragma once

#include <map>

#include <CLI/CLI.hpp>

#include "app/cli/options/options.hpp"

namespace convscope::app {

/// The declared options, and where their values go.
struct OptionTable {
    CLI::App app{"Look inside convolutional networks.", "convscope"};
    WindowChoices window;
    Options options;
    std::map<std::string, std::optional<int>> method_options;
    std::map<Mode, CLI::Option*> modes;
    std::vector<std::pair<const CLI::Option*, std::vector<Mode>>> restricted;

    void only_for(std::vector<Mode> allowed, const CLI::Option* option) {
        restricted.emplace_back(option, std::move(allowed));
    }
};

std::vector<Mode> modes_with_a_model();
/// Takes NAME=FILE.
void add_named_input(ModelSettings& settings, const std::string& text);

void add_common(OptionTable& table);
void add_modes(OptionTable& table);
void add_model_options(OptionTable& table);
void add_task_options(OptionTable& table);
void add_verify_options(OptionTable& table);
void add_data_options(OptionTable& table);
void add_explain_options(OptionTable& table);
void add_window_options(OptionTable& table);
void add_training_options(OptionTable& table);
void add_evolution_options(OptionTable& table);

}  // namespace convscope::app
