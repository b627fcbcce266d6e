#include "engine/io/label_list.hpp"

#include <algorithm>

#include "engine/io/text_file.hpp"

namespace convscope {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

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
    std::vector<LabelledPath> rows;
    for (auto [number, line] : lines_of(text)) {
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
