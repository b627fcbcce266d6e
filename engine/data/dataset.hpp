#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/model/model.hpp"

namespace convscope {

/// Labelled inputs for one model; never empty.
struct Dataset {
    std::vector<int> labels;
    /// Loads the model's input for one item. It is thread-safe, and a FileError affects only that
    /// item.
    std::function<Tensor(int)> load;
    std::vector<Path> files;  ///< Each item's file, unless one file holds them all.
    /// How the items are framed, if not as the model's card says.
    std::optional<Framing> framing;
    std::vector<std::string> class_names;  ///< The folders' names, if classes are by order.
};

/// Which class a folder named "10" holds: class 10, or the one at its place among the sorted names.
enum class FolderOrder : std::uint8_t { Number, Name };
constexpr std::array<std::string_view, 2> kFolderOrderNames{"number", "name"};

/// Opens MNIST's IDX files, a folder with a folder for each class, or a list of path and label.
/// `model` must outlive the result.
Dataset open_dataset(const Path& path, const Model& model,
                     std::optional<FolderOrder> order = std::nullopt);

/// A callback that receives the error message of each item that could not be read.
using LeftOut = std::function<void(const std::string&)>;

/// Loads the items into `batch` on all threads, and returns those that it could read. The others
/// are reported to `left_out`, and leave no gaps in the batch.
std::vector<int> load_items(const Dataset& dataset, std::span<const int> items,
                            std::int64_t item_values, Floats& batch, const LeftOut& left_out);

/// The IDX file in `folder` whose name holds both words, as in "t10k-labels-idx1-ubyte.gz".
std::optional<Path> find_idx(const Path& folder, const std::string& set, const std::string& kind);

}  // namespace convscope
