// What an INPUT may stand for: one file, a tree of folders, a list, or an IDX file.
#pragma once

#include <span>

#include "engine/data/dataset.hpp"

namespace convscope {

/// Files stay as they are, and each folder, list or IDX file becomes its inputs. A folder with none
/// is an error.
std::vector<Path> expand_inputs(std::span<const Path> paths);

/// Inputs with their labels, if they have any that suit the model.
struct OpenedSet {
    Dataset dataset;
    std::string why_unlabelled;  ///< Set only if the inputs look as if they had labels.
    bool needs_folder_order = false;
};

OpenedSet open_inputs(std::span<const Path> paths, const Model& model,
                      std::optional<FolderOrder> order = std::nullopt);

/// A hash of the model's weights and preprocessing, and of the files' paths, sizes and times.
std::uint64_t fingerprint_of(const Model& model, std::span<const Path> files);

}  // namespace convscope
