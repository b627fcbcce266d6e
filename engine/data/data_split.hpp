#pragma once

#include <string>
#include <vector>

#include "engine/data/dataset.hpp"
#include "kernels/common/variant.hpp"

namespace convscope {

/// Labelled inputs, preprocessed and in memory.
struct Examples {
    Shape shape;  ///< The shape of one example.
    Floats values;
    std::vector<int> labels;

    int count() const { return static_cast<int>(labels.size()); }
    Tensor item(int index) const;
};

struct DataSplit {
    Examples training;
    Examples test;
    std::optional<Framing> framing;        ///< See Dataset.
    std::vector<std::string> class_names;  ///< See Dataset.
    std::vector<std::string> left_out;     ///< A message for each unreadable picture.
};

/// The DATA argument that selects the 5,000 digits that come with convscope.
constexpr std::string_view kSampleDigits = "samples";

/// Loads the training and test sets. A folder with MNIST's train and t10k files gives both;
/// otherwise every fifth item of each class is held out. Throws if it is interrupted.
DataSplit load_split(const Path& data, const Model& model,
                     std::optional<FolderOrder> order = std::nullopt,
                     const kernels::Interrupt& interrupt = {});

}  // namespace convscope
