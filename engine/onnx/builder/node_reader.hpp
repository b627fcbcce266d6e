#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/onnx/builder/builder.hpp"
#include "engine/onnx/builder/external_data.hpp"

namespace onnx {
class AttributeProto;
class NodeProto;
}  // namespace onnx

namespace convscope::onnx_import {

/// A node's attributes and inputs. Whatever is missing or of the wrong type is an InputError.
class NodeReader {
public:
    struct Context {
        Builder& builder;
        ExternalData& external_data;
        int opset;
        std::string_view producer;
    };

    /// `inputs` has nullopt for each omitted optional input; `wanted` says which outputs are used.
    NodeReader(const onnx::NodeProto& node, const Context& context,
               std::vector<std::optional<Value>> inputs, std::vector<bool> wanted)
        : node_(node), context_(context), inputs_(std::move(inputs)), wanted_(std::move(wanted)) {}

    Builder& builder() const { return context_.builder; }
    int opset() const { return context_.opset; }
    /// The program that wrote the file.
    std::string_view producer() const { return context_.producer; }

    bool has(const std::string& attribute) const;
    std::int64_t integer(const std::string& attribute, std::int64_t fallback) const;
    bool flag(const std::string& attribute, bool fallback = false) const;
    Shape integers(const std::string& attribute, const Shape& fallback) const;
    float real(const std::string& attribute, float fallback) const;
    Floats reals(const std::string& attribute) const;
    std::string text(const std::string& attribute, const std::string& fallback) const;
    /// Reads a dense or sparse tensor attribute.
    Constant tensor(const std::string& attribute) const;

    /// The `axis` attribute, for the first input, as a number from 0.
    int axis(std::int64_t fallback) const;

    int input_count() const { return static_cast<int>(inputs_.size()); }
    bool has_input(int index) const { return index < input_count() && inputs_[index]; }
    const Value& input(int index) const;
    std::optional<Value> optional_input(int index) const;
    /// Every input, of which there must be at least one.
    Values inputs() const;

    /// These require a constant input, and refuse one that depends on the model's input.
    const Constant& constant(int index) const;
    float number(int index, float fallback) const;

    /// These are for an input that sets the result's size. A computed one is SizeDependsOnData.
    const Constant& sizing(int index) const;
    Shape constant_integers(int index) const;
    /// A list that older opsets give as an attribute, and newer ones as an input.
    std::optional<Shape> list(const std::string& attribute, int index) const;

    int output_count() const { return static_cast<int>(wanted_.size()); }
    bool wants_output(int index) const { return index < output_count() && wanted_[index]; }
    /// Whether the node has this output, used or not.
    bool names_output(int index) const;

private:
    const onnx::AttributeProto* find(const std::string& attribute, int type) const;

    const onnx::NodeProto& node_;
    Context context_;
    std::vector<std::optional<Value>> inputs_;
    std::vector<bool> wanted_;
};

}  // namespace convscope::onnx_import
