#include "engine/onnx/node_reader.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

#include "engine/base/errors.hpp"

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
    const Attribute* found = find(attribute, Attribute::TENSOR);
    if (!found) throw InputError(fmt::format("the attribute '{}' is missing", attribute));
    return decode_constant(found->t());
}

int NodeReader::axis(std::int64_t fallback, std::size_t rank, bool may_be_end) const {
    const std::int64_t given = integer("axis", fallback);
    const auto axes = static_cast<std::int64_t>(rank);
    if (given < -axes || given > axes - (may_be_end ? 0 : 1)) {
        throw InputError(fmt::format("there is no axis {} in a tensor of rank {}", given, rank));
    }
    return static_cast<int>(given < 0 ? given + axes : given);
}

bool NodeReader::has_input(int index) const {
    return index < node_.input_size() && !node_.input(index).empty();
}

const Constant& NodeReader::constant(int index) const {
    if (!has_input(index)) throw InputError(fmt::format("input {} is missing", index));
    const auto found = constants_.find(node_.input(index));
    if (found == constants_.end()) {
        throw InputError(fmt::format("its input '{}' must be a constant", node_.input(index)));
    }
    return found->second;
}

}  // namespace convscope::onnx_import
