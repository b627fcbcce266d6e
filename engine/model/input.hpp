// Turns the user's files into a model's input tensor.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <variant>
#include <vector>

#include "engine/graph/receptive_field.hpp"
#include "engine/model/model.hpp"

namespace convscope {

/// Thrown when a picture is fed to a model whose preprocessing is unknown. It is not an InputError,
/// which callers would blame on one file while they went on with the others.
class UnstatedPreprocessing : public std::runtime_error {
public:
    struct Case {
        Model model;
        Path file;
        Image picture;
    };

    explicit UnstatedPreprocessing(Case what);

    const Case& details() const { return *case_; }

private:
    std::shared_ptr<const Case> case_;
};

/// Whether the picture is of another size than the input, and nobody has said how to frame it.
bool lacks_fit(const Model& model, const Image& picture);
/// Whether it would take a guess to feed the picture.
bool lacks_preprocessing(const Model& model, const Image& picture);
/// Throws UnstatedPreprocessing if lacks_preprocessing is true.
void require_preprocessing(const Model& model, const Path& file, const Image& picture);

/// Whether a tensor of this shape is one input. Leading axes of size one do not count.
bool is_input_shape(const Shape& given, const Model& model);
/// These give the stored order. A tensor comes in the model's own, and a picture is preprocessed.
Tensor as_input(Tensor tensor, const Model& model);
Tensor as_input(const Image& picture, const Path& name, const Model& model);

/// An image, or a text file of samples, is preprocessed as the model's card says; a `.npy` tensor
/// is fed as it is. The result is in the stored order.
Tensor load_input(const Path& file, const Model& model);
/// Like load_input, but returns a picture decoded and not yet preprocessed.
std::variant<Tensor, Image> read_input(const Path& file, const Model& model);

/// The shape of the tensor in a `.npy` file. None for any other file.
std::optional<Shape> tensor_shape_in(const Path& file);

/// Fills the first `count` items of `batch` on all threads. Returns what each `load` threw, or
/// null.
std::vector<std::exception_ptr> load_in_parallel(int count, const std::function<Tensor(int)>& load,
                                                 Floats& batch);

/// Whether the file is a picture or a tensor, or is named like one and so deserves an error.
bool looks_like_input(const Path& file);

/// The inputs in a folder and all below it, through links too, in natural order. May be empty. A
/// folder within that cannot be listed is among them, so that reading it says why.
std::vector<Path> inputs_in(const Path& folder);

/// IDX images are not resized; they are padded with black if a LeNet takes 29 or 32 pixels. None if
/// the model takes another size altogether.
std::optional<Framing> idx_framing(PictureSize size, const Model& model);

/// The built-in pictures that suit the model: digits or photos.
std::vector<Path> samples_for(const Model& model);

/// The sample to start on.
Path first_sample_for(const Model& model);

/// Undoes the normalisation to show a tensor. If that is unknown, the tensor's own range is used.
Image picture_of(const Tensor& input, const Model& model);

/// Where a picture of this size lies in the input. Without a size, the input is its own picture.
FramedPart framed_part(const Model& model, std::optional<PictureSize> picture);

/// The input without a letterbox's border.
Field content_of(const Tensor& input, const Model& model);

/// What a model that takes no pictures is fed until it is given a tensor.
Tensor zeros_for(const Model& model);

}  // namespace convscope
