// The options of --features and --compare, and --ablate.
#include "app/cli/options/option_table.hpp"
#include "app/cli/options/option_types.hpp"

namespace convscope::app {

void add_data_options(OptionTable& table) {
    CLI::App& app = table.app;
    Options& options = table.options;
    const auto add_ablations = [&options](const std::vector<std::string>& texts) {
        for (const std::string& text : texts) {
            const std::optional<NamedAblation> ablation = parse_ablation(text);
            if (!ablation) {
                throw InputError(
                    fmt::format("--ablate: '{}' is not LAYER:CHANNEL, or LAYER:CHANNEL=FACTOR with "
                                "a factor of 0 or more",
                                text));
            }
            options.launch.ablations.push_back(*ablation);
        }
    };
    table.only_for({Mode::Window, Mode::Screenshot, Mode::Figure, Mode::Predict, Mode::Export,
                    Mode::Verify, Mode::Evaluate, Mode::Explain, Mode::BenchExplain, Mode::Features,
                    Mode::Compare, Mode::Faithfulness},
                   app.add_option_function<std::vector<std::string>>(
                          "--ablate", add_ablations, "Switch a channel off, or scale it")
                       ->type_name("LAYER:CHANNEL[=FACTOR]")
                       ->allow_extra_args(false));
    table.only_for({Mode::Features},
                   add_choice(app, "--pool", options.pooling, choices_named<Pooling>(kPoolingNames),
                              "What is kept of each feature map (mean)")
                       ->group("With --features, which also takes --layer"));
    for (CLI::Option* option :
         {add_number(app, "--min-snr", options.min_snr, -100.0, 300.0,
                     "In dB; a layer below it departs (50; 35 for fp16; 20 if quantised)"),
          app.add_option("--keep-float", options.kept_in_float,
                         "Run this layer of OTHER unquantised")
              ->type_name("LAYER")
              ->allow_extra_args(false)}) {
        table.only_for({Mode::Compare}, option->group("With --compare, which also takes --junit"));
    }
}

}  // namespace convscope::app
