#pragma once

#include <string>
#include <vector>

#include "engine/data/dataset.hpp"
#include "kernels/common/variant.hpp"

namespace convscope {

/// Labelled inputs, preprocessed and in memory.
struct Examples {
    Shape shape;  ///< Of one.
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
    std::vector<std::string> left_out;     ///< Why, for each picture that could not be read.
};

/// Stands for the 5,000 digits that come with convscope, where DATA is expected.
constexpr std::string_view kSampleDigits = "samples";

/// A folder with MNIST's train and t10k files gives both sets. Of any other data set, every fifth
/// item of each class is kept back as the test. Throws if it is interrupted.
DataSplit load_split(const Path& data, const Model& model,
                     std::optional<FolderOrder> order = std::nullopt,
                     const kernels::Interrupt& interrupt = {});

}  // namespace convscope
