#pragma once

#include <string>
#include <unordered_map>

#include "engine/onnx/constant.hpp"

namespace onnx {
class AttributeProto;
class NodeProto;
}  // namespace onnx

namespace convscope::onnx_import {

using Constants = std::unordered_map<std::string, Constant>;

/// A node's attributes and constant inputs. Whatever is missing or of the wrong type is an
/// InputError.
class NodeReader {
public:
    NodeReader(const onnx::NodeProto& node, const Constants& constants, int opset)
        : node_(node), constants_(constants), opset_(opset) {}

    int opset() const { return opset_; }

    bool has(const std::string& attribute) const;
    std::int64_t integer(const std::string& attribute, std::int64_t fallback) const;
    Shape integers(const std::string& attribute, const Shape& fallback) const;
    float real(const std::string& attribute, float fallback) const;
    Floats reals(const std::string& attribute) const;
    std::string text(const std::string& attribute, const std::string& fallback) const;
    Constant tensor(const std::string& attribute) const;

    /// An axis attribute as a number from 0 to `rank - 1`, or to `rank` if `may_be_end`.
    int axis(std::int64_t fallback, std::size_t rank, bool may_be_end = false) const;

    bool has_input(int index) const;
    const Constant& constant(int index) const;

private:
    const onnx::AttributeProto* find(const std::string& attribute, int type) const;

    const onnx::NodeProto& node_;
    const Constants& constants_;
    int opset_;
};

}  // namespace convscope::onnx_import
