#include "engine/io/table.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <tuple>
#include <utility>

#include <csv.h>
#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace convscope {
namespace {

class CsvParser {
public:
    explicit CsvParser(char separator) {
        csv_init(&parser_, 0);
        csv_set_delim(&parser_, separator);
    }
    CsvParser(const CsvParser&) = delete;
    CsvParser& operator=(const CsvParser&) = delete;
    ~CsvParser() { csv_free(&parser_); }

    void feed(const Line& line) {
        if (row_.line == 0) row_.line = line.number;
        for (const std::string_view part : {line.text, std::string_view("\n")})
            csv_parse(&parser_, part.data(), part.size(), end_field, end_row, this);
    }

    std::vector<Row> finish() {
        if (row_.line != 0)
            throw InputError(fmt::format("line {}: a quote is never closed", row_.line));
        return std::move(rows_);
    }

private:
    static void end_field(void* text, std::size_t length, void* self) {
        static_cast<CsvParser*>(self)->row_.fields.emplace_back(
            trimmed({static_cast<const char*>(text), length}));
    }

    static void end_row(int /*terminator*/, void* self) {
        auto& parser = *static_cast<CsvParser*>(self);
        Row row = std::exchange(parser.row_, {});
        while (!row.fields.empty() && row.fields.back().empty()) row.fields.pop_back();
        if (!row.fields.empty()) parser.rows_.push_back(std::move(row));
    }

    csv_parser parser_{};
    Row row_;
    std::vector<Row> rows_;
};

bool has_unquoted(std::string_view line, char separator) {
    bool is_quoted = false;
    return std::ranges::any_of(line, [&](char c) {
        is_quoted = is_quoted != (c == '"');
        return c == separator && !is_quoted;
    });
}

}  // namespace

std::string Row::joined(std::size_t first, std::size_t end, std::string_view separator) const {
    return fmt::to_string(fmt::join(std::span(fields).subspan(first, end - first), separator));
}

std::optional<char> separator_of(std::span<const Line> lines) {
    std::optional<char> best;
    std::ptrdiff_t most = (std::ssize(lines) - 1) / 2;
    // Names often hold commas, so the rarer separators win a tie.
    for (const char separator : {'\t', ';', '|', ','}) {
        const std::ptrdiff_t count = std::ranges::count_if(
            lines, [&](const Line& line) { return has_unquoted(line.text, separator); });
        if (count > most) std::tie(best, most) = std::pair(separator, count);
    }
    return best;
}

std::vector<Row> parse_table(std::span<const Line> lines, char separator) {
    CsvParser parser(separator);
    for (const Line& line : lines) parser.feed(line);
    return parser.finish();
}

std::vector<Line> rows_of(std::string_view text) {
    std::vector<Line> lines = lines_of(text);
    for (Line& line : lines) {
        const auto start = static_cast<std::size_t>(line.text.data() - text.data());
        std::size_t tabs = 0;
        while (tabs < start && text[start - tabs - 1] == '\t') ++tabs;
        line.text = text.substr(start - tabs, line.text.size() + tabs);
    }
    return lines;
}

std::string csv_text(std::string_view text) {
    const bool is_formula =
        trimmed(text).find_first_of("=+-@") == 0 || text.find_first_of("\t\r") == 0;
    const std::string safe = fmt::format("{}{}", is_formula ? "'" : "", text);
    std::string field(csv_write(nullptr, 0, safe.data(), safe.size()), '\0');
    csv_write(field.data(), field.size(), safe.data(), safe.size());
    return field;
}

std::optional<std::int64_t> parse_whole_number(std::string_view field) {
    // numpy.savetxt writes whole numbers in scientific notation.
    if (field.find("e+") != std::string_view::npos || field.find("E+") != std::string_view::npos) {
        constexpr double kLargest = 1e15;
        double value = 0;
        const auto [end, error] = std::from_chars(field.begin(), field.end(), value);
        const bool is_whole = error == std::errc{} && end == field.end() &&
                              std::abs(value) < kLargest && value == std::floor(value);
        return is_whole ? std::optional(static_cast<std::int64_t>(value)) : std::nullopt;
    }
    const std::size_t last = field.find_last_not_of('0');
    const bool has_point =
        last != std::string_view::npos && (field[last] == '.' || field.substr(last) == ",0");
    return parse_integer(has_point ? field.substr(0, last) : field);
}

std::string heading_key(std::string_view field) {
    std::string key = ascii_lowercase(field);
    std::erase_if(key, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '#'; });
    return key;
}

std::optional<std::size_t> column_headed(const Row& heading,
                                         std::span<const std::string_view> keys) {
    for (const std::string_view key : keys) {
        const auto found = std::ranges::find(heading.fields, key, heading_key);
        if (found != heading.fields.end()) return found - heading.fields.begin();
    }
    return std::nullopt;
}

}  // namespace convscope
