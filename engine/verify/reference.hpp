// Stored tensors, and the inputs that they were made from.
#pragma once

#include <map>
#include <span>
#include <string>

#include "engine/io/npz.hpp"
#include "engine/model/model.hpp"
#include "engine/runtime/snapshot.hpp"

namespace convscope {

struct Reference {
    std::map<std::string, StoredTensor> arrays;
    TextArrays text;
};

/// Whether it is an .npz file or an ONNX test-data folder.
bool is_reference(const Path& path);

/// Loads a model together with a reference, whose arrays set the model's dynamic axes.
std::pair<Model, Reference> load_with_reference(const std::string& model, const Path& reference,
                                                const ModelSettings& settings, bool is_partial);

/// The shape of `items` tensors, stacked along the first axis.
Shape stacked_shape(Shape shape, std::int64_t items);

/// How many tensors of the shape `one` are stacked in `all`; 0 if it is no such stack.
int items_in(const Shape& all, const Shape& one);

/// Takes one item out of a stack, and returns it in the stored order.
Tensor item_of(const Tensor& stack, int item, const TensorDesc& tensor);

/// The model's own tensors, without the steps within its operators.
std::vector<TensorId> named_tensors(const Graph& graph);

/// Throws an InputError if so many inputs would make a file that cannot be read back.
void require_within_limits(const Graph& graph, std::span<const TensorId> tensors,
                           std::int64_t items);

/// Appends the tensors of one run, one at a time, in the model's own shapes.
void append_run(const Snapshot& run, std::span<const TensorId> tensors, const AppendTensor& append);

/// They are the same for every run, and so are stored once.
void append_held_inputs(const Model& model, const AppendTensor& append);
/// The model's outputs that are in the tail, whose inputs the run must have kept.
void append_tail(const Snapshot& run, const AppendTensor& append);

/// Every tensor of one run.
void write_reference(const Path& file, const Model& model, const Snapshot& run);

}  // namespace convscope
