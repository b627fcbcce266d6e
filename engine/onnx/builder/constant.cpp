#include "engine/onnx/builder/constant.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

#include "engine/base/elements.hpp"
#include "engine/base/errors.hpp"
#include "engine/onnx/builder/shapes.hpp"
#include "engine/onnx/builder/unsupported.hpp"

namespace convscope::onnx_import {
namespace {

using Proto = onnx::TensorProto;

template <class Field>
std::string low_bytes(const Field& field, int bytes_each) {
    static_assert(std::endian::native == std::endian::little);
    std::string bytes;
    for (const auto value : field) bytes.append(reinterpret_cast<const char*>(&value), bytes_each);
    return bytes;
}

/// Converts TensorProto's typed fields to the bytes of raw_data. Types narrower than 32 bits,
/// float16 among them, have their bits in int32_data.
std::string typed_fields_as_bytes(const Proto& proto, ElementType type) {
    switch (proto.data_type()) {
        case Proto::FLOAT: return low_bytes(proto.float_data(), type.bytes);
        case Proto::DOUBLE: return low_bytes(proto.double_data(), type.bytes);
        case Proto::INT64: return low_bytes(proto.int64_data(), type.bytes);
        case Proto::UINT32:
        case Proto::UINT64: return low_bytes(proto.uint64_data(), type.bytes);
        default: return low_bytes(proto.int32_data(), type.bytes);
    }
}

template <class Integer>
std::shared_ptr<const Shape> integers_in(const std::string& bytes) {
    std::vector<Integer> values(bytes.size() / sizeof(Integer));
    if (!bytes.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
    return std::make_shared<Shape>(values.begin(), values.end());
}

std::int64_t wrapped(std::int64_t value, ElementType type) {
    const int spare_bits = 64 - 8 * type.bytes;
    const std::uint64_t raised = static_cast<std::uint64_t>(value) << spare_bits;
    if (type.kind == ElementKind::Signed) return static_cast<std::int64_t>(raised) >> spare_bits;
    return static_cast<std::int64_t>(raised >> spare_bits);
}

}  // namespace

Constant Constant::of_integers(const Shape& shape, Shape values, DataType type) {
    const ElementType element = element_type_of(type);
    Floats reals;
    reals.reserve(values.size());
    for (std::int64_t& value : values) {
        value = wrapped(value, element);
        reals.push_back(type == DataType::Uint64
                            ? static_cast<float>(static_cast<std::uint64_t>(value))
                            : static_cast<float>(value));
    }
    Constant constant = of({shape, std::move(reals)});
    if (element.bytes >= 4) constant.integers = std::make_shared<Shape>(std::move(values));
    constant.type = type;
    return constant;
}

Shape Constant::as_integers() const {
    if (integers) return *integers;
    Shape whole;
    for (const float value : tensor->values) whole.push_back(saturated(value));
    return whole;
}

namespace {

/// By TensorProto's numbers, most of which are newer than the schema that is linked.
std::string unsupported_type_name(std::int64_t code) {
    const std::map<std::int64_t, const char*> names{
        {8, "text"},    {14, "complex64"}, {15, "complex128"}, {16, "bfloat16"}, {17, "float8"},
        {18, "float8"}, {19, "float8"},    {20, "float8"},     {21, "uint4"},    {22, "int4"},
        {23, "float4"}, {24, "float8"},    {25, "uint2"},      {26, "int2"}};
    return names.contains(code) ? names.at(code) : fmt::format("ONNX data type {}", code);
}

}  // namespace

DataType data_type_of(std::int64_t code) {
    if (code < Proto::FLOAT || code > Proto::UINT64 || code == Proto::STRING)
        throw Unsupported(fmt::format("of {}", unsupported_type_name(code)));
    return static_cast<DataType>(code);
}

ElementType element_type_of(DataType type) {
    using enum DataType;
    switch (type) {
        case Float16: return {ElementKind::Float, 2};
        case Double: return {ElementKind::Float, 8};
        case Int8: return {ElementKind::Signed, 1};
        case Int16: return {ElementKind::Signed, 2};
        case Int32: return {ElementKind::Signed, 4};
        case Int64: return {ElementKind::Signed, 8};
        case Bool:
        case Uint8: return {ElementKind::Unsigned, 1};
        case Uint16: return {ElementKind::Unsigned, 2};
        case Uint32: return {ElementKind::Unsigned, 4};
        case Uint64: return {ElementKind::Unsigned, 8};
        case Float: break;
    }
    return {ElementKind::Float, 4};
}

std::int64_t saturated(long double value) {
    using Limits = std::numeric_limits<std::int64_t>;
    if (std::isnan(value)) return 0;
    return static_cast<std::int64_t>(std::clamp<long double>(value, Limits::min(), Limits::max()));
}

Constant decode_constant(const Proto& proto, ExternalData* external_data) {
    const ElementType type = element_type_of(data_type_of(proto.data_type()));
    const Shape shape(proto.dims().begin(), proto.dims().end());
    std::string gathered;
    if (proto.data_location() == Proto::EXTERNAL && external_data != nullptr) {
        gathered = external_data->read(proto, element_count(shape) * type.bytes);
    } else if (proto.raw_data().empty()) {
        gathered = typed_fields_as_bytes(proto, type);
    }
    const std::string& bytes = gathered.empty() ? proto.raw_data() : gathered;
    Constant constant = Constant::of(decode_elements(bytes, type, shape));
    constant.type = data_type_of(proto.data_type());
    if (proto.data_type() == Proto::INT64) constant.integers = integers_in<std::int64_t>(bytes);
    if (proto.data_type() == Proto::INT32) constant.integers = integers_in<std::int32_t>(bytes);
    return constant;
}

Constant decode_constant(const onnx::SparseTensorProto& proto, ExternalData* external_data) {
    const Shape shape(proto.dims().begin(), proto.dims().end());
    const Constant stored = decode_constant(proto.values(), external_data);
    const Constant indices = decode_constant(proto.indices(), external_data);
    // Each value has one index into the flattened tensor, or one for each axis.
    const Shape sizes = indices.tensor->shape.size() == 1 ? Shape{element_count(shape)} : shape;
    const Shape coordinates = indices.as_integers();
    const Floats& values = stored.tensor->values;
    if (coordinates.size() != values.size() * sizes.size())
        throw InputError("a sparse tensor's indices do not match its values");
    Tensor dense{shape, Floats(element_count(shape), 0.0F)};
    Shape integers(stored.integers ? table_size(shape) : 0);
    for (std::size_t i = 0; i < values.size(); ++i) {
        std::int64_t place = 0;
        for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
            const std::int64_t index = coordinates[i * sizes.size() + axis];
            if (index < 0 || index >= sizes[axis]) {
                throw InputError(fmt::format("a sparse tensor of {} has no place {}",
                                             format_shape(shape), index));
            }
            place = place * sizes[axis] + index;
        }
        dense.values[place] = values[i];
        if (stored.integers) integers[place] = (*stored.integers)[i];
    }
    if (stored.integers) return Constant::of_integers(shape, std::move(integers), stored.type);
    return {.tensor = std::make_shared<Tensor>(std::move(dense)), .type = stored.type};
}

Constant read_constant(const Path& file) {
    Proto proto;
    if (!proto.ParseFromString(read_file(file)) || !proto.has_data_type()) {
        throw FileError(file, "this is not an ONNX tensor, or it is truncated");
    }
    try {
        return decode_constant(proto);
    } catch (const Unsupported& refusal) {
        throw FileError(file, fmt::format("a tensor {} is not supported", refusal.what()));
    } catch (const InputError& error) {
        throw FileError(file, error.what());
    }
}

}  // namespace convscope::onnx_import
