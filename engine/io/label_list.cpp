#include "engine/io/label_list.hpp"

#include <algorithm>

#include <iconv.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace convscope {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

std::string as_utf8(std::string_view bytes) {
    if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
    std::string text(bytes);
    if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF")) return text;

    std::string converted(text.size() * 2, '\0');
    char* from = text.data();
    char* to = converted.data();
    std::size_t from_left = text.size();
    std::size_t to_left = converted.size();
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    iconv(converter, &from, &from_left, &to, &to_left);
    iconv_close(converter);
    if (from_left != 0) throw InputError("the UTF-16 text is damaged");
    converted.resize(converted.size() - to_left);
    return converted;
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

/// The last separator outside quotes. A space counts only if there is no other kind, so paths and
/// labels may hold spaces.
std::size_t find_separator(std::string_view line) {
    for (const std::string_view separators : {"\t", ",;", " "}) {
        bool quoted = false;
        for (std::size_t i = line.size(); i-- > 0;) {
            if (line[i] == '"') quoted = !quoted;
            if (!quoted && separators.find(line[i]) != kNone) return i;
        }
    }
    return kNone;
}

}  // namespace

std::vector<LabelledPath> parse_label_list(std::string_view bytes) {
    const std::string text = as_utf8(bytes);
    if (text.find('\0') != kNone) throw InputError("this is not a text file");
    std::vector<LabelledPath> rows;
    std::string_view rest = text;
    for (int number = 1; !rest.empty(); ++number) {
        const std::size_t length = std::min(rest.find_first_of("\r\n"), rest.size());
        std::string_view line = trimmed(rest.substr(0, length));
        rest.remove_prefix(length);
        if (!rest.empty()) rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);

        // Spreadsheets add empty rows and columns.
        line = line.substr(0, line.find_last_not_of(",; \t") + 1);
        if (line.empty() || line.starts_with('#')) continue;
        const std::size_t separator = find_separator(line);
        std::string path = unquoted(line.substr(0, separator));
        std::ranges::replace(path, '\\', '/');
        rows.push_back(
            {number, path, separator == kNone ? "" : unquoted(line.substr(separator + 1))});
    }
    return rows;
}

}  // namespace convscope
