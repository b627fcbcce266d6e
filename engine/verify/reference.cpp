#include "engine/verify/reference.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/model/held_inputs.hpp"

namespace convscope {
namespace {

/// `prefix`_0.pb, `prefix`_1.pb and so on.
std::vector<onnx_import::Constant> read_numbered(const Path& folder, const std::string& prefix) {
    std::map<std::string, Path> files;
    for (const Path& file : list_folder(folder)) {
        const std::string name = file.filename();
        if (name.starts_with(prefix + "_") && name.ends_with(".pb")) files[name] = file;
    }
    // Reading by count makes a gap in the numbers an error, not a file that goes unchecked.
    std::vector<onnx_import::Constant> tensors;
    tensors.reserve(files.size());
    for (std::size_t i = 0; i < files.size(); ++i) {
        tensors.push_back(onnx_import::read_constant(folder / fmt::format("{}_{}.pb", prefix, i)));
    }
    return tensors;
}

StoredTensor as_stored(const onnx_import::Constant& constant) {
    return {*constant.tensor, constant.type == onnx_import::DataType::Float16};
}

/// If no array has the input's name, gives that to the first one that could be the input.
bool rename_input(Reference& reference, const Model& model) {
    const TensorDesc& input = model.input();
    if (reference.arrays.contains(input.name)) return false;
    auto first = reference.arrays.end();
    for (auto array = reference.arrays.begin(); array != reference.arrays.end(); ++array) {
        const Shape& shape = array->second.tensor.shape;
        const std::size_t channels = input.is_channels_last ? 3 : 1;
        const bool fits = items_in(shape, input.shape) > 0 ||
                          (model.has_open_size && shape.size() == 4 && input.shape.size() == 4 &&
                           shape[channels] == input.shape[channels]);
        if (fits && !model.graph->find(array->first) &&
            (first == reference.arrays.end() || array->second.place < first->second.place))
            first = array;
    }
    // With nothing else, it would be an output that is compared with itself.
    if (first == reference.arrays.end() || reference.arrays.size() == 1) return false;
    auto entry = reference.arrays.extract(first);
    entry.key() = input.name;
    reference.arrays.insert(std::move(entry));
    return true;
}

}  // namespace

bool is_reference(const Path& path) {
    std::error_code ignored;
    return is_npz(path) || std::filesystem::exists(path / "input_0.pb", ignored);
}

std::pair<Model, Reference> load_with_reference(const std::string& model, const Path& reference,
                                                const ModelSettings& settings, bool is_partial) {
    Reference stored;
    ImportOptions options{.is_partial = is_partial};
    if (!is_folder(reference)) {
        stored.arrays = read_npz(reference, &stored.text);
        for (const auto& [name, array] : stored.arrays)
            options.known_shapes[name] = array.tensor.shape;
        const OnnxFile source(locate_model(model));
        const std::vector<DeclaredInput> inputs = source.inputs();
        for (const DeclaredInput& input : inputs) {
            const auto array = stored.arrays.find(input.name);
            if (array != stored.arrays.end() && inputs.size() > 1)
                options.held[input.name] = array->second.tensor;
        }
        Model loaded = load_model(source, model, settings, options);
        require_inputs(loaded);
        for (const HeldInput& input : loaded.held) stored.arrays.erase(input.name);
        if (rename_input(stored, loaded) && loaded.has_open_size) {
            options.known_shapes[loaded.input().name] =
                stored.arrays.at(loaded.input().name).tensor.shape;
            loaded = load_model(source, model, settings, options);
        }
        return {std::move(loaded), std::move(stored)};
    }
    std::vector<onnx_import::Constant> outputs;
    try {
        options.inputs = read_numbered(reference, "input");
        outputs = read_numbered(reference, "output");
    } catch (const InputError&) {
        // A file of another type looks like a damaged tensor, and only the model says which it is.
        OnnxFile(locate_model(model)).require_supported_types();
        throw;
    }
    Model loaded = load_model(model, settings, options);
    require_inputs(loaded);
    if (!options.inputs.empty()) stored.arrays[loaded.input().name] = as_stored(options.inputs[0]);
    const std::vector<std::string>& names = loaded.graph->declared_outputs;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        stored.arrays[i < names.size() ? names[i] : fmt::format("output_{}.pb", i)] =
            as_stored(outputs[i]);
    }
    return {std::move(loaded), std::move(stored)};
}

Shape stacked_shape(Shape shape, std::int64_t items) {
    if (items == 1) return shape;
    if (shape.empty()) return {items};
    shape[0] *= items;
    return shape;
}

int items_in(const Shape& all, const Shape& one) {
    if (all == one) return 1;
    if (all.empty() || element_count(one) == 0) return 0;
    const std::int64_t items = element_count(all) / element_count(one);
    return all == stacked_shape(one, items) ? static_cast<int>(items) : 0;
}

Tensor item_of(const Tensor& stack, int item, const TensorDesc& tensor) {
    const auto start = stack.values.begin() + item * tensor.count();
    return tensor.in_stored_order({tensor.shape, Floats(start, start + tensor.count())});
}

std::vector<TensorId> named_tensors(const Graph& graph) {
    std::vector<TensorId> tensors;
    for (TensorId tensor = 0; tensor < graph.tensor_count(); ++tensor) {
        if (!graph.tensors[tensor].is_internal) tensors.push_back(tensor);
    }
    return tensors;
}

void require_within_limits(const Graph& graph, std::span<const TensorId> tensors,
                           std::int64_t items) {
    constexpr std::uintmax_t kRoomForHeaders = 1024;
    std::uintmax_t total = 0;
    for (const TensorId tensor : tensors) {
        const std::uintmax_t bytes =
            graph.tensors[tensor].count() * items * sizeof(float) + kRoomForHeaders;
        total += bytes;
        if (bytes <= kLargestFileBytes && total <= kLargestNpzBytes) continue;
        throw InputError(fmt::format(
            "{} input{} would take the reference past its limit of 8 GiB, or 2 GiB for a tensor; "
            "give fewer, or choose tensors with --layer",
            items, items == 1 ? "" : "s"));
    }
}

void append_run(const Snapshot& run, std::span<const TensorId> tensors,
                const AppendTensor& append) {
    for (const TensorId tensor : tensors) {
        const TensorDesc& info = run.graph().tensors[tensor];
        if (tensor != Graph::kInput && run.graph().producer(tensor)->type == "Input") continue;
        append(info.name, info.in_model_order(run.read(tensor)));
    }
}

void append_held_inputs(const Model& model, const AppendTensor& append) {
    for (const HeldInput& input : model.held) append(input.name, *input.values);
}

void append_tail(const Snapshot& run, const AppendTensor& append) {
    const std::vector<std::string> names = outputs_in_tail(run.graph());
    if (names.empty()) return;
    for (const auto& [name, tensor] :
         run_tail(run.graph(), names, [&](TensorId t) { return run.read_item(t, 0); }))
        append(name, tensor);
}

void write_reference(const Path& file, const Model& model, const Snapshot& run) {
    const std::vector<TensorId> tensors = named_tensors(run.graph());
    require_within_limits(run.graph(), tensors, 1);
    write_npz(file, FileKind::Reference, [&](const AppendTensor& append) {
        append_run(run, tensors, append);
        append_held_inputs(model, append);
        append_tail(run, append);
    });
}

}  // namespace convscope
