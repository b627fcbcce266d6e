// What the forms of --explain share.
#pragma once

#include "app/cli/console.hpp"
#include "app/cli/options/options.hpp"
#include "engine/render/figure.hpp"

namespace convscope::app {

/// The target, the options and the ablations, for any method.
ExplainRequest aim_from(const Options& options, const Model& model);
/// The same for the options' one method. Throws an InputError if that does not suit the model.
ExplainRequest request_from(const Options& options, const Model& model);

/// The arrays if `file` ends in .npz, and otherwise the figure.
void write_explanation(const Path& file, const Model& model, const ExplainResult& result,
                       const Figure& figure);

Json explanation_json(const Options& options, const Path& file, const Model& model,
                      const ExplainResult& result);

}  // namespace convscope::app
