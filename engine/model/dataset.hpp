#pragma once

#include <functional>
#include <vector>

#include "engine/model/model.hpp"

namespace convscope {

/// Labelled inputs for one model; never empty.
struct Dataset {
    std::vector<int> labels;
    /// The model's input for one item. Safe to call from several threads.
    std::function<Tensor(int)> load;
};

/// Opens MNIST's IDX files, a folder with a folder for each class, or a list of path and label.
/// `model` must outlive the result.
Dataset open_dataset(const Path& path, const Model& model);

/// The IDX file in `folder` whose name holds both words, as in "t10k-labels-idx1-ubyte.gz".
std::optional<Path> find_idx(const Path& folder, const std::string& set, const std::string& kind);

}  // namespace convscope
