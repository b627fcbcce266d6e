#include "engine/io/text_file.hpp"

#include <algorithm>
#include <optional>

#include <fmt/core.h>
#include <iconv.h>
#include <nlohmann/json.hpp>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace convscope {
namespace {

std::optional<std::string> converted(std::string text, const char* encoding) {
    std::string result(text.size() * 3, '\0');
    char* from = text.data();
    char* to = result.data();
    std::size_t from_left = text.size();
    std::size_t to_left = result.size();
    iconv_t converter = iconv_open("UTF-8", encoding);
    iconv(converter, &from, &from_left, &to, &to_left);
    iconv_close(converter);
    if (from_left != 0) return std::nullopt;
    result.resize(result.size() - to_left);
    return result;
}

}  // namespace

std::string as_utf8(std::string_view bytes) {
    if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
    const bool is_wide = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
    const std::string raw(bytes);
    std::optional<std::string> text = converted(raw, is_wide ? "UTF-16" : "UTF-8");
    if (!text && is_wide) throw InputError("the UTF-16 text is damaged");
    if (!text) text = converted(raw, "WINDOWS-1252").value_or(raw);
    if (text->find('\0') != std::string::npos) throw InputError("this is not a text file");
    return *text;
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

std::string unquoted(std::string_view field) {
    field = trimmed(field);
    if (field.size() < 2 || !field.starts_with('"') || !field.ends_with('"')) {
        return std::string(field);
    }
    std::string text;
    for (std::size_t i = 1; i + 1 < field.size(); i += field[i] == '"' ? 2 : 1) text += field[i];
    return text;
}

nlohmann::ordered_json parse_json(std::string_view text) {
    using Json = nlohmann::ordered_json;
    static constexpr int kDeepest = 32;
    const auto check_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
        if (depth > kDeepest)
            throw InputError(fmt::format("the JSON nests past the limit of {} levels", kDeepest));
        return true;
    };
    return Json::parse(text, check_depth, true, true);
}

}  // namespace convscope
