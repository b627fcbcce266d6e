#pragma once

#include "engine/io/npz.hpp"
#include "engine/model/tasks/segmentation.hpp"

namespace convscope {

/// The mask and the confidence on the pixels of the picture that was fed, if there was one, and
/// otherwise on the input's. What a crop cut away has the class -1.
NamedTensors mask_arrays(const Model& model, const Segmentation& mask,
                         std::optional<PictureSize> picture);

/// An .npz of those arrays, or a PNG whose palette indices are the classes, with 255 for -1.
void write_mask(const Path& file, const NamedTensors& arrays);

}  // namespace convscope
