#include "engine/base/elements.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "engine/base/errors.hpp"

namespace convscope {
namespace {

struct Half {
    std::uint16_t bits;
    explicit operator float() const { return half_to_float(bits); }
};

template <class Stored>
void convert(std::string_view bytes, std::endian order, Floats& values) {
    for (float& value : values) {
        std::array<char, sizeof(Stored)> raw{};
        bytes.copy(raw.data(), raw.size());
        if (order != std::endian::native) std::ranges::reverse(raw);
        value = static_cast<float>(std::bit_cast<Stored>(raw));
        bytes.remove_prefix(raw.size());
    }
}

using Converter = void (*)(std::string_view, std::endian, Floats&);

Converter converter_for(ElementType type) {
    // The converters are indexed by ElementKind, and then by a size of 1, 2, 4 or 8 bytes.
    constexpr std::array<std::array<Converter, 4>, 3> kConverters{{
        {nullptr, convert<Half>, convert<float>, convert<double>},
        {convert<std::int8_t>, convert<std::int16_t>, convert<std::int32_t>, convert<std::int64_t>},
        {convert<std::uint8_t>, convert<std::uint16_t>, convert<std::uint32_t>,
         convert<std::uint64_t>},
    }};
    const auto bytes = static_cast<unsigned>(type.bytes);
    if (!std::has_single_bit(bytes) || bytes > 8) return nullptr;
    return kConverters[static_cast<int>(type.kind)][std::countr_zero(bytes)];
}

}  // namespace

Tensor decode_elements(std::string_view bytes, ElementType type, const Shape& shape) {
    const Converter converter = converter_for(type);
    if (!converter) throw InputError(fmt::format("{}-byte numbers are not supported", type.bytes));
    const std::size_t needed = element_count(shape) * type.bytes;
    if (bytes.size() != needed) {
        throw InputError(fmt::format("the data is {}: {} needs {} bytes, and there are {}",
                                     bytes.size() < needed ? "truncated" : "too long",
                                     format_shape(shape), needed, bytes.size()));
    }
    Tensor tensor = Tensor::with_shape(shape);
    converter(bytes, type.order, tensor.values);
    return tensor;
}

float half_to_float(std::uint16_t bits) {
    const int exponent = bits >> 10 & 0x1F;
    const int fraction = bits & 0x3FF;
    float size = std::ldexp(static_cast<float>(fraction + 1024), exponent - 25);
    if (exponent == 0) size = std::ldexp(static_cast<float>(fraction), -24);
    if (exponent == 0x1F) {
        size = fraction == 0 ? std::numeric_limits<float>::infinity()
                             : std::numeric_limits<float>::quiet_NaN();
    }
    return (bits & 0x8000) != 0 ? -size : size;
}

}  // namespace convscope
