#include "engine/onnx/importer.hpp"

#include <algorithm>
#include <exception>
#include <set>

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include "engine/graph/axes/roles.hpp"
#include "engine/onnx/fixed_batch.hpp"
#include "engine/onnx/functions.hpp"
#include "engine/onnx/graph_reader.hpp"
#include "engine/onnx/input_shapes.hpp"
#include "engine/onnx/node_order.hpp"
#include "engine/onnx/picture_inputs.hpp"
#include "engine/onnx/readers/readers.hpp"
#include "engine/onnx/scopes.hpp"

namespace convscope {
namespace {

using namespace onnx_import;
using Inputs = std::vector<const onnx::ValueInfoProto*>;

constexpr int kOldestOpset = 7;

int opset_of(const onnx::ModelProto& model) {
    for (const auto& opset : model.opset_import()) {
        if (opset.domain().empty() || opset.domain() == "ai.onnx")
            return static_cast<int>(opset.version());
    }
    if (model.opset_import_size() > 0 && model.graph().node_size() > 0) {
        const onnx::NodeProto& node = model.graph().node(0);
        throw InputError(
            fmt::format("unsupported operators: {}.{}", node.domain(), node.op_type()));
    }
    throw InputError("the model names no opset; it may be truncated");
}

/// Before opset 7, arithmetic broadcast by other rules. Other operators have kept their meaning.
void refuse_old_broadcasts(const onnx::ModelProto& model) {
    if (opset_of(model) >= kOldestOpset) return;
    for (const auto& node : model.graph().node()) {
        const auto is_old = [&](const onnx::AttributeProto& attribute) {
            static const std::set<std::string> gone{"broadcast", "consumed_inputs", "is_test",
                                                    "paddings",  "shape",           "width_scale"};
            return gone.contains(attribute.name()) && node.op_type() != "Gemm";
        };
        if (node.op_type() == "PRelu" ||
            std::any_of(node.attribute().begin(), node.attribute().end(), is_old)) {
            throw InputError(fmt::format("opset {} is too old; {} is the oldest supported",
                                         opset_of(model), kOldestOpset));
        }
    }
}

/// NCHWc weights are blocked by one processor's vector width, and the file does not say what that
/// width was.
void refuse_blocked_layout(const onnx::ModelProto& model) {
    for (const auto& node : model.graph().node()) {
        if (node.domain() != "com.microsoft.nchwc") continue;
        throw InputError(
            "ONNX Runtime saved this model for one kind of processor (com.microsoft.nchwc); open "
            "the original, or save it with ORT_ENABLE_EXTENDED");
    }
}

Inputs inputs_of(const onnx::GraphProto& graph) {
    std::set<std::string> stored;
    for (const auto& tensor : graph.initializer()) stored.insert(tensor.name());
    for (const auto& tensor : graph.sparse_initializer()) stored.insert(tensor.values().name());
    Inputs inputs;
    for (const auto& input : graph.input()) {
        if (!stored.contains(input.name()))
            inputs.push_back(&input);  // Old exporters list weights too.
    }
    if (inputs.empty()) throw InputError("the model has no input");
    return inputs;
}

std::vector<DeclaredInput> declarations_of(const Inputs& inputs) {
    std::vector<DeclaredInput> all(inputs.size());
    std::ranges::transform(inputs, all.begin(),
                           [](const auto* input) { return declaration_of(*input); });
    return all;
}

/// With the one that is fed first. ONNX's test cases feed their first.
Inputs inputs_to_import(const onnx::GraphProto& graph, const ImportOptions& options) {
    Inputs inputs = inputs_of(graph);
    if (!options.inputs.empty() || inputs.size() == 1) return inputs;
    const std::string name = options.fed_input.value_or(largest_of(declarations_of(inputs)).name);
    std::ranges::stable_partition(inputs, [&](const auto* input) { return input->name() == name; });
    return inputs;
}

Constant typed_constant(const HeldInput& input, DataType type) {
    const Constant real{input.values};
    if (element_type_of(type).kind == ElementKind::Float)
        return Value::of(real).typed(type).constant;
    return Constant::of_integers(input.values->shape, real.as_integers(), type);
}

/// Imports the graph with one candidate input shape after another, until one works.
class Import {
public:
    Import(std::optional<Path> file, const onnx::ModelProto& model, const ImportOptions& options)
        : file_(std::move(file)),
          model_(model),
          options_(options),
          inputs_(inputs_to_import(model.graph(), options)) {}

    ImportedGraph read() const {
        if (!may_be_hwc(*inputs_[0])) return read_first_that_works(false);
        std::exception_ptr refusal;
        try {
            ImportedGraph imported = read_first_that_works(true);
            if (pictures_convolved(imported.graph) == 1) return imported;
        } catch (const InputError&) {
            refusal = std::current_exception();
        }
        try {
            return read_first_that_works(false);
        } catch (const InputError&) {
            std::rethrow_exception(refusal ? refusal : std::current_exception());
        }
    }

private:
    /// If no shape works, the error is the likeliest one's. After a LimitError, only shapes that
    /// might stay within the limit are tried, so that the refusal is quick.
    ImportedGraph read_first_that_works(bool is_hwc) const {
        const InputShapes shapes = input_shapes(*inputs_[0], options_, is_hwc);
        std::string complaint;
        const Value* too_large = nullptr;
        for (const Value& form : shapes.forms) {
            if (too_large && std::ranges::equal(form.shape, too_large->shape, std::greater_equal{}))
                continue;
            try {
                const bool may_be_batch =
                    !is_hwc && !shapes.is_batch_given && form.rank() > 1 && form.shape[0] > 1;
                ImportedGraph imported =
                    may_be_batch ? read_one_item(form) : read_picture(form, {});
                imported.has_open_size = shapes.has_open_size;
                return imported;
            } catch (const InputError& error) {
                if (complaint.empty()) {
                    complaint = error.what();
                    if (shapes.has_open_size)
                        complaint +=
                            fmt::format(" (with an input of {})", format_shape(form.shape));
                }
                const auto* limit = dynamic_cast<const LimitError*>(&error);
                if (limit && limit->kind() == LimitError::Kind::Fixed) break;
                if (limit) too_large = &form;
            }
        }
        throw InputError(complaint);
    }

    /// For a model that was exported with a batch of several. If its items cannot be told apart, it
    /// keeps the input that it declares.
    ImportedGraph read_one_item(const Value& form) const {
        Value item = form;
        item.shape[0] = 1;
        ImportedGraph whole;
        try {
            whole = read_picture(form, {});
        } catch (const LimitError&) {
            if (form.rank() != 4) throw;
            return read_picture(item, {});
        }
        const Graph& graph = whole.graph;
        if (form.rank() != 4 && pictures_convolved(graph) != form.shape[0]) return whole;
        const FixedBatch batch(graph);
        try {
            ImportedGraph one = read_picture(item, {.batch = &batch});
            if (batch.is_item(one.graph) && one.left_out == whole.left_out) return one;
        } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the copies below still work
        }
        const auto has_all_items = [&](TensorId output) {
            const Shape& shape = graph.tensors[output].shape;
            return !shape.empty() && shape[0] == form.shape[0];
        };
        if (!item.info().is_picture() || !std::ranges::all_of(graph.outputs, has_all_items))
            return whole;
        return read_graph(item, {.copies = form.shape[0]});
    }

    ImportedGraph read_picture(const Value& form, GraphReader::Settings settings) const {
        ImportedGraph imported = read_graph(form, settings);
        if (convolves_rows_as_channels(imported.graph))
            return read_graph({form.shape, form.type}, settings);
        const std::optional<FlatPicture> flat = find_flat_picture(imported.graph);
        if (!flat) return imported;
        if (flat->is_channels_last) {
            settings.channels_last = flat->picture;
            imported = read_graph(form, settings);
        }
        unflatten(imported.graph, *flat);
        return imported;
    }

    ImportedGraph read_graph(const Value& form, GraphReader::Settings settings) const {
        ExternalData external_data(file_);
        for (const auto& [name, shape] : options_.known_shapes) settings.exposed.insert(name);
        settings.opset = opset_of(model_);
        settings.producer = model_.producer_name();
        GraphReader reader(external_data, std::move(settings));
        reader.add_input(inputs_[0]->name(), form);
        std::vector<HeldInput> held;
        for (std::size_t i = 1; i < inputs_.size(); ++i) {
            const onnx::ValueInfoProto& input = *inputs_[i];
            const DataType type = input_type(input);
            if (i < options_.inputs.size()) {
                reader.bind(input.name(), options_.inputs[i]);
                continue;
            }
            const Constant values =
                typed_constant(held.emplace_back(held_input(input, options_, form.shape)), type);
            // Masks and sizes stay constants, which shapes may depend on.
            declaration_of(input).is_data() ? reader.hold(input.name(), values)
                                            : reader.bind(input.name(), values);
        }
        Graph graph = reader.read(model_.graph());
        graph.takes_bytes = form.type == DataType::Uint8;
        graph.takes_integers = !form.is_float();
        return {.graph = std::move(graph),
                .held = std::move(held),
                .left_out = {reader.unsupported().begin(), reader.unsupported().end()},
                .fingerprint = external_data.fingerprint()};
    }

    std::optional<Path> file_;
    const onnx::ModelProto& model_;
    const ImportOptions& options_;
    Inputs inputs_;
};

}  // namespace

OnnxFile::OnnxFile(const Path& file) : OnnxFile(file, read_file(file), false) {}

OnnxFile OnnxFile::in_memory(Path name, std::string_view bytes) {
    if (bytes.size() > kLargestFileBytes) throw FileError(name, "a model may have 2 GiB at most");
    return {std::move(name), bytes, true};
}

OnnxFile::OnnxFile(Path file, std::string_view bytes, bool is_in_memory)
    : file_(std::move(file)),
      is_in_memory_(is_in_memory),
      model_(std::make_shared<onnx::ModelProto>()) {
    if (!model_->ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
        !model_->has_graph()) {
        throw FileError(file_, "this is not an ONNX model, or it is truncated");
    }
    fingerprint_ = std::hash<std::string_view>{}(bytes);
    naming_file(file_, [&] {
        refuse_old_broadcasts(*model_);
        refuse_blocked_layout(*model_);
        inline_functions(*model_);
        separate_scopes(*model_->mutable_graph());
        sort_nodes(*model_->mutable_graph());
    });
}

std::map<std::string, std::string> OnnxFile::metadata() const {
    std::map<std::string, std::string> entries{{"producer_name", model_->producer_name()}};
    for (const auto& entry : model_->metadata_props()) entries[entry.key()] = entry.value();
    return entries;
}

ImportedGraph OnnxFile::import(const ImportOptions& options) const {
    ImportedGraph imported =
        naming_file(file_, [&] { return Import(place_on_disk(), *model_, options).read(); });
    imported.fingerprint ^= fingerprint_;
    for (const HeldInput& input : imported.held) {
        const Floats& values = input.values->values;
        imported.fingerprint =
            31 * imported.fingerprint +
            std::hash<std::string_view>{}(
                {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)});
    }
    Graph& graph = imported.graph;
    mark_volumes_and_signals(graph);
    mark_tokens(graph);
    const int usable = graph.outputs.empty() ? 0 : static_cast<int>(graph.nodes.size());
    if (!imported.left_out.empty() && (!options.is_partial || usable == 0)) {
        throw UnsupportedModel(
            file_, fmt::format("unsupported operators: {}", fmt::join(imported.left_out, ", ")),
            usable);
    }
    return imported;
}

void OnnxFile::require_supported_types() const {
    const onnx::GraphProto& graph = model_->graph();
    const auto check = [&](const onnx::NodeProto& node, const auto& names, const auto& declared) {
        for (const onnx::ValueInfoProto& value : declared) {
            if (std::count(names.begin(), names.end(), value.name()) == 0) continue;
            try {
                if (!value.type().has_tensor_type())
                    throw onnx_import::Unsupported("of a sequence or an optional");
                onnx_import::data_type_of(value.type().tensor_type().elem_type());
            } catch (const onnx_import::Unsupported& refusal) {
                throw FileError(file_, fmt::format("unsupported operators: {} {}", node.op_type(),
                                                   refusal.what()));
            }
        }
    };
    for (const onnx::NodeProto& node : graph.node()) {
        check(node, node.input(), graph.input());
        check(node, node.output(), graph.output());
    }
}

std::vector<DeclaredInput> OnnxFile::inputs() const {
    return naming_file(file_, [&] { return declarations_of(inputs_of(model_->graph())); });
}

const DeclaredInput& largest_of(std::span<const DeclaredInput> inputs) {
    return *std::ranges::max_element(inputs, {}, [](const DeclaredInput& input) {
        double count = 1;
        for (std::size_t axis = 1; axis < input.shape.size(); ++axis)
            count *= input.shape[axis] < 0 ? 224 : input.shape[axis];
        return std::pair(input.is_data(), count);
    });
}

std::vector<std::string> supported_operators() {
    std::vector<std::string> names;
    for (const auto& [name, reader] : all_readers()) names.push_back(name);
    return names;
}

}  // namespace convscope
