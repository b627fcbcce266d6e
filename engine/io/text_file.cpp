#include "engine/io/text_file.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <iconv.h>
#include <nlohmann/json.hpp>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace convscope {
namespace {

constexpr int kDeepest = 32;

/// The depth is limited because the JSON library copies and prints by recursion.
template <class Json>
void check_depth(const Json& json, int depth) {  // NOLINT(misc-no-recursion): to kDeepest.
    if (depth > kDeepest)
        throw InputError(fmt::format("the JSON nests past the limit of {} levels", kDeepest));
    if (!json.is_structured()) return;
    for (const Json& part : json) check_depth(part, depth + 1);
}

}  // namespace

std::string as_utf8(std::string_view bytes) {
    if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
    const bool is_wide = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
    std::string raw(bytes);
    std::string text(raw.size() * 2, '\0');
    char* from = raw.data();
    char* to = text.data();
    std::size_t from_left = raw.size();
    std::size_t to_left = text.size();
    iconv_t converter = iconv_open("UTF-8", is_wide ? "UTF-16" : "UTF-8");
    iconv(converter, &from, &from_left, &to, &to_left);
    iconv_close(converter);
    text.resize(text.size() - to_left);
    if (from_left != 0 || text.find('\0') != std::string::npos)
        throw InputError("this is not UTF-8 text; save it as UTF-8");
    return text;
}

std::vector<Line> lines_of(std::string_view text) {
    std::vector<Line> lines;
    for (int number = 1; !text.empty(); ++number) {
        const std::size_t length = std::min(text.find_first_of("\r\n"), text.size());
        const std::string_view line = trimmed(text.substr(0, length));
        if (!line.empty()) lines.push_back({number, line});
        text.remove_prefix(length);
        if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
    }
    return lines;
}

template <class Json>
Json parse_json(std::string_view text) {
    Json json = Json::parse(text, nullptr, true, true);
    check_depth(json, 0);
    return json;
}

template nlohmann::json parse_json(std::string_view);
template nlohmann::ordered_json parse_json(std::string_view);

}  // namespace convscope
