#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/base/picture_size.hpp"
#include "engine/graph/graph.hpp"
#include "engine/onnx/builder/constant.hpp"

namespace onnx {
class ModelProto;
}  // namespace onnx

namespace convscope {

struct ImportOptions {
    /// Values for the graph's inputs, by position. The first sets the input's dynamic axes; the
    /// others become constants, as ONNX's test cases feed weights and shapes.
    std::vector<onnx_import::Constant> inputs;
    /// The shapes of a reference's arrays. They set the input's dynamic axes, and a constant that
    /// is named here becomes a tensor, so that it can be checked.
    std::map<std::string, Shape> known_shapes;
    /// Of a model with several inputs, one is fed anew for each pass. The others are held at these
    /// values; without any, a mask is all ones, and anything else zeros.
    std::map<std::string, Tensor> held;
    std::optional<std::string> fed_input;  ///< By default the largest.
    std::optional<Shape> input_shape;      ///< Of a tensor that is going to be fed.
    std::optional<PictureSize> size;
    bool is_partial = false;  ///< Leave out what cannot be run, and do not refuse the model.
};

struct HeldInput {
    std::string name;
    SharedTensor values;
    bool is_missing = false;  ///< The values are zeros that stand in.
};

/// An input as the file declares it. An open size is -1.
struct DeclaredInput {
    std::string name;
    Shape shape;
    bool is_float = true;

    /// Whether it could be a picture, a volume or a signal, and not just a setting or a mask.
    bool is_data() const { return is_float && shape.size() >= 3; }
};

/// The one with most values, with an open size taken as 224. `inputs` must not be empty.
const DeclaredInput& largest_of(std::span<const DeclaredInput> inputs);

struct ImportedGraph {
    Graph graph;
    std::vector<HeldInput> held;
    bool has_open_size = false;
    std::vector<std::string> left_out;  ///< The operators that a partial import stopped at.
    std::uint64_t fingerprint = 0;      ///< A hash of the files.
};

/// The name and shape of an ONNX initializer.
struct StoredValues {
    std::string name;
    Shape shape;
};

/// A layer that can be trained and written back. If an initializer has fewer values than the layer,
/// the layer's channels share them.
struct StoredLayer {
    StoredValues weights;
    std::optional<StoredValues> bias;
    bool is_transposed = false;
};

/// An ONNX model file. Every failure is a FileError that names the cause, or an UnsupportedModel.
class OnnxFile {
public:
    explicit OnnxFile(const Path& file);
    /// A model that is in no folder, and so can have no external data. `name` is for messages.
    static OnnxFile in_memory(Path name, std::string_view bytes);

    const Path& file() const { return file_; }
    bool is_in_memory() const { return is_in_memory_; }

    /// The metadata properties, and the exporter's name as "producer_name".
    std::map<std::string, std::string> metadata() const;

    /// A hash of the file, without its external data.
    std::uint64_t fingerprint() const { return fingerprint_; }

    std::vector<DeclaredInput> inputs() const;

    /// Throws an InputError that names the operator, if an input or an output is of a type that
    /// cannot be held, such as a sequence.
    void require_supported_types() const;

    ImportedGraph import(const ImportOptions& options) const;

    /// The trainable layers, keyed by the name of their output tensor.
    std::map<std::string, StoredLayer> stored_layers() const;
    /// Returns a copy with its external data embedded. None if that is over `most_bytes`, or if a
    /// file cannot be read.
    std::optional<OnnxFile> self_contained(std::int64_t most_bytes = 256 << 20) const;
    /// Returns a copy in which these layers of `graph`, an import of this file, have the parameters
    /// that they have there, however they were stored.
    OnnxFile with_layers(const Graph& graph, std::span<const TensorId> layers) const;
    /// Serialises the model with these initializers and this card. Other programs' metadata stays
    /// only with `keeps_metadata`.
    std::string bytes_with(const std::map<std::string, Floats>& initializers,
                           const std::string& card, bool keeps_metadata = false) const;

private:
    OnnxFile(Path file, std::string_view bytes, bool is_in_memory);
    std::optional<Path> place_on_disk() const {
        return is_in_memory_ ? std::nullopt : std::optional(file_);
    }

    Path file_;
    bool is_in_memory_;
    std::shared_ptr<onnx::ModelProto> model_;
    std::uint64_t fingerprint_ = 0;
};

std::vector<std::string> supported_operators();

}  // namespace convscope
