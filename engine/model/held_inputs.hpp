// A model with several inputs is fed one of them. The others are held at values that are read when
// it is loaded.
#pragma once

#include "engine/model/model.hpp"

namespace convscope {

using InputFiles = std::map<std::string, Path>;

/// The largest picture or other data that has no file; or, if all have one, the largest of all.
/// Throws an InputError if a name is no input's.
std::string input_to_feed(const OnnxFile& source, const InputFiles& files);

/// What an input file settles: a tensor its shape, and an .npz the values of the other inputs too.
ImportOptions options_for_example(const Path& file, bool is_partial);

/// Chooses the input to feed, and reads the tensors of the others.
void hold_inputs(const OnnxFile& source, const InputFiles& files, ImportOptions& options);
/// Prepares a picture for a held input as `model` takes its own.
Tensor held_picture(const HeldInput& input, const Image& picture, const Model& model);
/// Prepares the pictures among the files so. Returns whether there were any.
bool hold_pictures(const Model& model, const InputFiles& files, ImportOptions& options);

/// A sentence that names the inputs with no values, if there are any.
std::optional<std::string> missing_inputs(const Model& model);
/// Throws an InputError if there are.
void require_inputs(const Model& model);

/// The fed input's array, of an .npz that is keyed by input name. Throws an InputError unless its
/// other arrays are those that are held.
Tensor fed_array_in(const Path& file, const Model& model);

}  // namespace convscope
