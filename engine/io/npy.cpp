#include "engine/io/npy.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/io/unicode.hpp"

namespace convscope {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kLengthOffset = 8;

InputError damaged() {
    return InputError{"the .npy header is truncated or damaged"};
}

/// The header is a Python dict. Returns what follows the key and its colon.
std::string_view after_key(std::string_view header, std::string_view key) {
    const std::size_t colon = header.find(':', header.find(key));
    if (colon == std::string_view::npos) throw damaged();
    return trimmed(header.substr(colon + 1));
}

ElementType parse_type(std::string_view value) {
    // As in '<f4': a quote, the byte order, the kind, the size and the quote again.
    const bool is_plain = value.size() >= 5 && value[4] == value[0];
    const std::size_t kind =
        is_plain ? std::string_view("fiub").find(value[2]) : std::string_view::npos;
    if (kind == std::string_view::npos) {
        throw InputError(fmt::format("the array's type, {}, is not a plain number",
                                     value.substr(0, value.find(','))));
    }
    return {std::min(static_cast<ElementKind>(kind), ElementKind::Unsigned), value[3] - '0',
            value[1] == '>' ? std::endian::big : std::endian::little};
}

Shape parse_shape(std::string_view value) {
    if (!value.starts_with('(') || value.find(')') == std::string_view::npos) throw damaged();
    Shape shape;
    for (value = value.substr(1, value.find(')') - 1); !trimmed(value).empty();) {
        const std::size_t comma = std::min(value.find(','), value.size());
        const auto size = parse_integer(trimmed(value.substr(0, comma)));
        if (!size) throw damaged();
        shape.push_back(*size);
        value.remove_prefix(std::min(comma + 1, value.size()));
    }
    return shape;
}

/// The header, and the data after it.
std::pair<std::string_view, std::string_view> split(std::string_view bytes) {
    if (!is_npy(bytes)) throw InputError("this is not a .npy array");
    if (bytes.size() < kLengthOffset + 4) throw damaged();
    const std::size_t header_start = kLengthOffset + (bytes[kMagic.size()] == 1 ? 2 : 4);
    std::size_t length = 0;
    for (std::size_t i = header_start; i-- > kLengthOffset;) {
        length = length << 8 | static_cast<unsigned char>(bytes[i]);
    }
    if (bytes.size() < header_start + length) throw damaged();
    return {bytes.substr(header_start, length), bytes.substr(header_start + length)};
}

}  // namespace

bool is_npy(std::string_view bytes) {
    return bytes.starts_with(kMagic);
}

bool holds_text(std::string_view bytes) {
    const std::string_view type = after_key(split(bytes).first, "descr");
    return type.size() > 2 && type[0] != '[' &&
           std::string_view("USO").find(type[2]) != std::string_view::npos;
}

StoredTensor decode_npy(std::string_view bytes) {
    const auto [header, data] = split(bytes);
    const ElementType type = parse_type(after_key(header, "descr"));
    Shape shape = parse_shape(after_key(header, "shape"));
    if (!after_key(header, "fortran_order").starts_with("True")) {
        return {decode_elements(data, type, shape), type.is_half()};
    }
    std::ranges::reverse(shape);
    Shape reversed_axes(shape.size());
    std::iota(reversed_axes.rbegin(), reversed_axes.rend(), 0);
    return {transposed(decode_elements(data, type, shape), reversed_axes), type.is_half()};
}

std::string npy_header(const Shape& shape, std::string_view type) {
    static_assert(std::endian::native == std::endian::little);
    constexpr std::size_t kAlignment = 64;
    constexpr std::size_t kRoomToGrow = 21;
    std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                     type, fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
    header.append(kRoomToGrow - (shape.empty() ? 0 : std::to_string(shape[0]).size()), ' ');
    header.append(kAlignment - 1 - (kLengthOffset + 2 + header.size()) % kAlignment, ' ');
    header += '\n';

    std::string bytes(kMagic);
    bytes += {1, 0, static_cast<char>(header.size() & 0xFF), static_cast<char>(header.size() >> 8)};
    return bytes + header;
}

std::string encode_npy_text(std::span<const std::string> texts) {
    std::size_t width = 1;
    for (const std::string& text : texts) width = std::max(width, code_points(text).size());
    std::string bytes = npy_header({std::ssize(texts)}, fmt::format("<U{}", width));
    for (const std::string& text : texts) {
        std::u32string points = code_points(text);
        points.resize(width);
        bytes.append(reinterpret_cast<const char*>(points.data()), width * sizeof(char32_t));
    }
    return bytes;
}

}  // namespace convscope
