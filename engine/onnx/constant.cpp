#include "engine/onnx/constant.hpp"

#include <cstring>

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

#include "engine/base/elements.hpp"
#include "engine/base/errors.hpp"

namespace convscope::onnx_import {
namespace {

using Proto = onnx::TensorProto;

ElementType element_type(const Proto& proto) {
    switch (proto.data_type()) {
        case Proto::FLOAT16:
            return {ElementKind::Float, 2};
        case Proto::FLOAT:
            return {ElementKind::Float, 4};
        case Proto::DOUBLE:
            return {ElementKind::Float, 8};
        case Proto::INT8:
            return {ElementKind::Signed, 1};
        case Proto::INT16:
            return {ElementKind::Signed, 2};
        case Proto::INT32:
            return {ElementKind::Signed, 4};
        case Proto::INT64:
            return {ElementKind::Signed, 8};
        case Proto::BOOL:
        case Proto::UINT8:
            return {ElementKind::Unsigned, 1};
        case Proto::UINT16:
            return {ElementKind::Unsigned, 2};
        default:
            throw InputError(fmt::format("ONNX data type {} is not supported", proto.data_type()));
    }
}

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
        case Proto::FLOAT:
            return low_bytes(proto.float_data(), type.bytes);
        case Proto::DOUBLE:
            return low_bytes(proto.double_data(), type.bytes);
        case Proto::INT64:
            return low_bytes(proto.int64_data(), type.bytes);
        default:
            return low_bytes(proto.int32_data(), type.bytes);
    }
}

}  // namespace

Constant Constant::of_integers(const Shape& shape, const Shape& values) {
    Constant constant = of({shape, Floats(values.begin(), values.end())});
    constant.integers = values;
    constant.is_float = false;
    return constant;
}

Constant decode_constant(const Proto& proto) {
    if (proto.data_location() == Proto::EXTERNAL) {
        throw InputError("weights in a side file are not supported; save the model as one file");
    }
    const ElementType type = element_type(proto);
    const std::string typed = proto.has_raw_data() ? "" : typed_fields_as_bytes(proto, type);
    const std::string& bytes = proto.has_raw_data() ? proto.raw_data() : typed;
    Constant constant =
        Constant::of(decode_elements(bytes, type, {proto.dims().begin(), proto.dims().end()}));
    constant.is_float = type.kind == ElementKind::Float;
    constant.was_half = type.is_half();
    if (proto.data_type() == Proto::INT64) {
        Shape& integers = constant.integers.emplace(constant.tensor->values.size());
        if (!bytes.empty()) std::memcpy(integers.data(), bytes.data(), bytes.size());
    }
    return constant;
}

Constant read_constant(const Path& file) {
    Proto proto;
    if (!proto.ParseFromString(read_file(file)) || !proto.has_data_type()) {
        throw FileError(file, "this is not an ONNX tensor, or it is truncated");
    }
    return naming_file(file, [&] { return decode_constant(proto); });
}

}  // namespace convscope::onnx_import
