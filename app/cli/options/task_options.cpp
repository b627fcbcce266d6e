// The options for detectors, segmenters, embeddings and models of several inputs.
#include "app/cli/options/option_table.hpp"
#include "app/cli/options/option_types.hpp"

namespace convscope::app {

void add_named_input(ModelSettings& settings, const std::string& text) {
    const std::size_t sign = text.find('=');
    if (sign == 0 || sign == std::string::npos || sign + 1 == text.size())
        throw InputError(fmt::format("--input: '{}' is not NAME=FILE", text));
    if (!settings.inputs
             .emplace(text.substr(0, sign), std::filesystem::absolute(text.substr(sign + 1)))
             .second)
        throw InputError(fmt::format("--input: '{}' is given twice", text.substr(0, sign)));
}

void add_task_options(OptionTable& table) {
    constexpr const char* kGroup = "For other tasks than classifying";
    Options& options = table.options;
    ModelSettings& settings = options.launch.settings;
    const auto add_inputs = [&settings](const std::vector<std::string>& all) {
        for (const std::string& text : all) add_named_input(settings, text);
    };
    for (CLI::Option* option :
         {add_choice(table.app, "--task", settings.task,
                     choices_named<Task, std::optional<Task>>(kTaskNames),
                     fmt::format("{}", fmt::join(kTaskNames, ", ")))
              ->type_name("NAME"),
          add_choice(table.app, "--head", settings.head,
                     choices_named<Head, std::optional<Head>>(kHeadNames),
                     fmt::format("A detector's layout: {}", fmt::join(kHeadNames, ", ")))
              ->type_name("NAME"),
          table.app
              .add_option_function<std::vector<std::string>>("--input", add_inputs,
                                                             "The file for one of several inputs")
              ->type_name("NAME=FILE")
              ->allow_extra_args(false)}) {
        table.only_for(modes_with_a_model(), option->group(kGroup));
    }
    for (CLI::Option* option : {add_number(table.app, "--confidence", options.confidence, 0.0F,
                                           1.0F, "The score that a box must exceed"),
                                add_number(table.app, "--overlap", options.overlap, 0.0F, 1.0F,
                                           "The IoU above which a better box hides one")}) {
        table.only_for({Mode::Predict, Mode::Explain, Mode::BenchExplain, Mode::Window,
                        Mode::Screenshot, Mode::Figure},
                       option->group(kGroup));
    }
    table.only_for(
        {Mode::Explain, Mode::BenchExplain, Mode::Window, Mode::Screenshot, Mode::Figure},
        add_number(table.app, "--box", options.request.task.box, 0, 1 << 20,
                   "The box to explain, from the best (0)")
            ->group(kGroup));
    table.only_for({Mode::Predict, Mode::Explain, Mode::BenchExplain},
                   add_text(table.app, "--similar-to", "FILE", options.similar_to,
                            "The picture to compare an embedding with")
                       ->group(kGroup));
}

}  // namespace convscope::app
