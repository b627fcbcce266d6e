// Results go to stdout, and messages to stderr.
#pragma once

#include <cstdint>

#include "app/cli/options/options.hpp"

namespace convscope::app {

enum class ExitStatus : std::uint8_t { Fine, VerificationFailed, BadInput, MachineLacks };

ExitStatus run_predict(const Options& options);
ExitStatus run_export(const Options& options);
ExitStatus run_verify(const Options& options);
ExitStatus run_evaluate(const Options& options);
ExitStatus run_bench(const Options& options);
ExitStatus run_explain(const Options& options);
ExitStatus run_explain_bench(const Options& options);
/// --explain with --out FOLDER
ExitStatus run_explain_many(const Options& options);
ExitStatus run_faithfulness(const Options& options);
/// --figure with --methods
ExitStatus run_method_figure(const Options& options);
ExitStatus run_features(const Options& options);
ExitStatus run_compare(const Options& options);
ExitStatus run_download(const Options& options);
ExitStatus run_train(const Options& options);
ExitStatus run_evolve(const Options& options);

}  // namespace convscope::app
