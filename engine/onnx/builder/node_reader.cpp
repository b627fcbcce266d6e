#include "engine/onnx/builder/node_reader.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

#include "engine/base/errors.hpp"
#include "engine/onnx/builder/shapes.hpp"
#include "engine/onnx/builder/unsupported.hpp"

namespace convscope::onnx_import {

using Attribute = onnx::AttributeProto;

const Attribute* NodeReader::find(const std::string& attribute, int type) const {
    for (const Attribute& candidate : node_.attribute()) {
        if (candidate.name() != attribute) continue;
        if (candidate.type() != type) {
            throw InputError(fmt::format("the attribute '{}' has the wrong type", attribute));
        }
        return &candidate;
    }
    return nullptr;
}

bool NodeReader::has(const std::string& attribute) const {
    return std::any_of(node_.attribute().begin(), node_.attribute().end(),
                       [&](const Attribute& candidate) { return candidate.name() == attribute; });
}

std::int64_t NodeReader::integer(const std::string& attribute, std::int64_t fallback) const {
    const Attribute* found = find(attribute, Attribute::INT);
    return found ? found->i() : fallback;
}

Shape NodeReader::integers(const std::string& attribute, const Shape& fallback) const {
    const Attribute* found = find(attribute, Attribute::INTS);
    return found ? Shape(found->ints().begin(), found->ints().end()) : fallback;
}

float NodeReader::real(const std::string& attribute, float fallback) const {
    const Attribute* found = find(attribute, Attribute::FLOAT);
    return found ? found->f() : fallback;
}

Floats NodeReader::reals(const std::string& attribute) const {
    const Attribute* found = find(attribute, Attribute::FLOATS);
    return found ? Floats(found->floats().begin(), found->floats().end()) : Floats{};
}

std::string NodeReader::text(const std::string& attribute, const std::string& fallback) const {
    const Attribute* found = find(attribute, Attribute::STRING);
    return found ? found->s() : fallback;
}

Constant NodeReader::tensor(const std::string& attribute) const {
    for (const Attribute& candidate : node_.attribute()) {
        if (candidate.name() == attribute && candidate.has_sparse_tensor())
            return decode_constant(candidate.sparse_tensor(), &context_.external_data);
    }
    const Attribute* found = find(attribute, Attribute::TENSOR);
    if (!found) throw InputError(fmt::format("the attribute '{}' is missing", attribute));
    return decode_constant(found->t(), &context_.external_data);
}

bool NodeReader::flag(const std::string& attribute, bool fallback) const {
    return integer(attribute, fallback ? 1 : 0) != 0;
}

int NodeReader::axis(std::int64_t fallback) const {
    return resolve_axis(integer("axis", fallback), input(0).rank());
}

const Value& NodeReader::input(int index) const {
    if (!has_input(index)) throw InputError(fmt::format("input {} is missing", index));
    return inputs_[index].value();
}

std::optional<Value> NodeReader::optional_input(int index) const {
    return has_input(index) ? inputs_[index] : std::nullopt;
}

Values NodeReader::inputs() const {
    Values all{input(0)};
    for (int index = 1; index < input_count(); ++index) all.push_back(input(index));
    return all;
}

const Constant& NodeReader::constant(int index) const {
    if (!input(index).is_constant()) throw Unsupported("with computed settings");
    return input(index).constant;
}

const Constant& NodeReader::sizing(int index) const {
    if (!input(index).is_constant()) throw SizeDependsOnData();
    return input(index).constant;
}

Shape NodeReader::constant_integers(int index) const {
    return sizing(index).as_integers();
}

float NodeReader::number(int index, float fallback) const {
    if (!has_input(index)) return fallback;
    const Floats& values = constant(index).tensor->values;
    if (values.size() != 1) throw InputError(fmt::format("input {} must be one number", index));
    return values[0];
}

std::optional<Shape> NodeReader::list(const std::string& attribute, int index) const {
    if (has(attribute)) return integers(attribute, {});
    return has_input(index) ? std::optional(constant_integers(index)) : std::nullopt;
}

bool NodeReader::names_output(int index) const {
    return index < node_.output_size() && !node_.output(index).empty();
}

}  // namespace convscope::onnx_import
