#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/model/model.hpp"
#include "kernels/common/variant.hpp"

namespace convscope {

/// Inputs for one model; never empty.
struct Dataset {
    std::vector<Path> files;
    std::vector<int> labels;  ///< A class for each file, or none at all.
    /// How the items are framed, if not as the model's card says.
    std::optional<Framing> framing;
    std::vector<std::string> class_names;  ///< The folders' names, if classes are by order.

    int size() const { return static_cast<int>(files.size()); }
    /// The model's label, or else the name of the class's folder.
    std::string class_name(const Model& model, int index) const;
};

/// Which class a folder named "10" holds: class 10, or the one at its place among the sorted names.
enum class FolderOrder : std::uint8_t { Number, Name };
constexpr std::array<std::string_view, 2> kFolderOrderNames{"number", "name"};

/// Opens MNIST's IDX files, a folder with a folder for each class, or a list of path and label.
Dataset open_dataset(const Path& path, const Model& model,
                     std::optional<FolderOrder> order = std::nullopt);

/// A callback that receives the error message of each item that could not be read.
using LeftOut = std::function<void(const std::string&)>;

/// Loads the items into `batch` on all threads, and returns those that it could read. The others
/// are reported to `left_out`, and leave no gaps in the batch. Throws if it is interrupted.
std::vector<int> load_items(const Dataset& dataset, const Model& model, std::span<const int> items,
                            Floats& batch, const LeftOut& left_out,
                            const kernels::Interrupt& interrupt = {});

/// The IDX file in `folder` whose name holds both words, as in "t10k-labels-idx1-ubyte.gz".
std::optional<Path> find_idx(const Path& folder, const std::string& set, const std::string& kind);

}  // namespace convscope
