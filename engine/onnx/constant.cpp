#include "engine/onnx/constant.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

#include "engine/base/elements.hpp"
#include "engine/base/errors.hpp"
#include "engine/onnx/unsupported.hpp"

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

/// The typed fields as raw_data would hold them. Types narrower than 32 bits, float16 among them,
/// have their bits in int32_data.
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

}  // namespace

Constant Constant::of_integers(const Shape& shape, Shape values) {
    Constant constant = of({shape, Floats(values.begin(), values.end())});
    constant.integers = std::make_shared<Shape>(std::move(values));
    constant.is_float = false;
    return constant;
}

Shape Constant::as_integers() const {
    if (integers) return *integers;
    Shape whole;
    for (const float value : tensor->values) whole.push_back(saturated(value));
    return whole;
}

ElementType element_type_of(int data_type) {
    switch (data_type) {
        case Proto::FLOAT16: return {ElementKind::Float, 2};
        case Proto::FLOAT: return {ElementKind::Float, 4};
        case Proto::DOUBLE: return {ElementKind::Float, 8};
        case Proto::INT8: return {ElementKind::Signed, 1};
        case Proto::INT16: return {ElementKind::Signed, 2};
        case Proto::INT32: return {ElementKind::Signed, 4};
        case Proto::INT64: return {ElementKind::Signed, 8};
        case Proto::BOOL:
        case Proto::UINT8: return {ElementKind::Unsigned, 1};
        case Proto::UINT16: return {ElementKind::Unsigned, 2};
        case Proto::UINT32: return {ElementKind::Unsigned, 4};
        case Proto::UINT64: return {ElementKind::Unsigned, 8};
        default: throw Unsupported(fmt::format("with ONNX data type {}", data_type));
    }
}

std::int64_t saturated(long double value) {
    using Limits = std::numeric_limits<std::int64_t>;
    if (std::isnan(value)) return 0;
    return static_cast<std::int64_t>(std::clamp<long double>(value, Limits::min(), Limits::max()));
}

Constant decode_constant(const Proto& proto, SideFiles* side_files) {
    const ElementType type = element_type_of(proto.data_type());
    const Shape shape(proto.dims().begin(), proto.dims().end());
    std::string gathered;
    if (proto.data_location() == Proto::EXTERNAL && side_files != nullptr) {
        gathered = side_files->read(proto, element_count(shape) * type.bytes);
    } else if (proto.raw_data().empty()) {
        gathered = typed_fields_as_bytes(proto, type);
    }
    const std::string& bytes = gathered.empty() ? proto.raw_data() : gathered;
    Constant constant = Constant::of(decode_elements(bytes, type, shape));
    constant.is_float = type.kind == ElementKind::Float;
    constant.stored_type = type;
    if (proto.data_type() == Proto::INT64) constant.integers = integers_in<std::int64_t>(bytes);
    if (proto.data_type() == Proto::INT32) constant.integers = integers_in<std::int32_t>(bytes);
    return constant;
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
