// Which task a model has. It is decided once, when the model is loaded.
#pragma once

#include "engine/model/model.hpp"

namespace convscope {

/// Sets the task and the detector where the settings, the metadata or the outputs' names say so.
/// Throws an InputError if what is stated does not fit the output.
void settle_stated_task(Model& model, const ModelSettings& stated);
/// Otherwise it follows from the output's form. Call settle_output_kind first.
void infer_task(Model& model);

/// The settings that would each give a model of unknown task one that its output fits.
std::vector<ModelSettings> task_choices(const Model& model);
/// As "--head yolox".
std::string flags_of_task(const ModelSettings& choice);

/// How a head's family prepares its pictures.
ModelSettings preprocessing_for(Head head);

/// The strides of YOLOX's grids, if they have `cells` in all on this input. Otherwise empty.
std::vector<int> yolo_strides(PictureSize input, std::int64_t cells);

}  // namespace convscope
