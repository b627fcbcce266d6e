// The pictures of an IDX file go by the paths "FILE#0", "FILE#1" and so on, as if each were a file.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/image/image.hpp"
#include "engine/io/idx.hpp"

namespace convscope {

/// Whether it is named like MNIST's "t10k-images-idx3-ubyte".
bool is_named_as_idx_images(const Path& file);

/// The file's array of [count, height, width]. The last file read is kept, for its other pictures.
std::shared_ptr<const IdxArray> read_idx_images(const Path& file);
Image image_in(const IdxArray& images, int index);

Path idx_picture_path(const Path& file, int index);
std::vector<Path> idx_picture_paths(const Path& file);

/// None unless the path is of that form.
std::optional<Image> read_idx_picture(const Path& path);

/// The IDX file of such a path. Any other path is its own file.
Path file_holding(const Path& input);

}  // namespace convscope
