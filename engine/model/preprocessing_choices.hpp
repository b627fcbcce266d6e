// What the user can choose from where the preprocessing is unstated, and what each choice gives.
#pragma once

#include "engine/model/predictions.hpp"
#include "engine/runtime/runner.hpp"

namespace convscope {

struct PreprocessingChoice {
    std::string name;
    std::string use;         ///< Who uses it, or what it is for.
    ModelSettings settings;  ///< Only what the choice settles.
    Image fed;
    std::vector<Prediction> top;  ///< Empty if there is no prediction to show.
};

/// Tries every preset, every usual fit, or every pair of them, depending on what is unstated.
/// `runner` runs the model on one input.
std::vector<PreprocessingChoice> choices_for(const Model& model, const Image& picture,
                                             Runner& runner);

/// Tries sample ranges for a deep picture whose samples span `found`.
std::vector<PreprocessingChoice> range_choices_for(const Model& model, const Path& file,
                                                   SampleRange found, Runner& runner);

}  // namespace convscope
