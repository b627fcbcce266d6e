// From the user's files to the tensor that a model is fed.
#pragma once

#include <exception>
#include <functional>
#include <span>
#include <variant>
#include <vector>

#include "engine/model/model.hpp"

namespace convscope {

/// An image, or a text file of samples, is preprocessed as the model's card says; a `.npy` tensor
/// is fed as it is. The result is in the stored order.
Tensor load_input(const Path& file, const Model& model);
/// The same, but a picture is only decoded.
std::variant<Tensor, Image> read_input(const Path& file, const Model& model);

/// None unless the file is a `.npy` tensor.
std::optional<Shape> tensor_shape_in(const Path& file);

/// Fills the first `count` items of `batch` on all threads. Returns what each `load` threw, or
/// null.
std::vector<std::exception_ptr> load_in_parallel(int count, const std::function<Tensor(int)>& load,
                                                 Floats& batch);

/// Whether the name suggests an image or a tensor. It only chooses which of a folder's files to
/// try; the format is told from the content.
bool looks_like_input(const Path& file);

/// The inputs in a folder, in natural order. May be empty.
std::vector<Path> inputs_in(const Path& folder);

/// Files stay as they are, and each folder becomes its inputs. A folder with none is an error.
std::vector<Path> expand_inputs(std::span<const Path> paths);

/// The built-in pictures that suit the model: digits or photos.
std::vector<Path> samples_for(const Model& model);

/// The sample to start on.
Path first_sample_for(const Model& model);

/// What a model that takes no pictures is fed until it is given a tensor.
Tensor zeros_for(const Model& model);

}  // namespace convscope
