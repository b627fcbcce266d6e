#include "engine/model/card/label_lines.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <regex>
#include <span>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/io/table.hpp"

namespace convscope {
namespace {

using Entries = std::vector<NumberedName>;

constexpr std::size_t kWordNetIdLength = 9;
constexpr std::size_t kMostLinesAbove = 3;  // A title, a rule under it, and the headings.
constexpr std::size_t kNone = std::string_view::npos;
constexpr std::string_view kDigits = "0123456789";

// The column headings that are recognised, the likeliest first.
constexpr auto kNumberHeadings = std::to_array<std::string_view>(
    {"classid", "classindex", "labelid", "index", "idx", "id", "number", "label", "class"});
constexpr auto kNameHeadings = std::to_array<std::string_view>(
    {"displayname", "classname", "labelname", "name", "label", "class", "category", "classnames",
     "labelnames", "names", "labels", "classes", "categories"});

bool is_wordnet_id(std::string_view text) {
    return text.size() == kWordNetIdLength && text[0] == 'n' &&
           text.find_first_not_of(kDigits, 1) == kNone;
}

/// Strips a spreadsheet's empty columns, and the quotes of CSV or Python, from a name.
std::string bare(std::string_view name) {
    constexpr std::string_view kMarks = ",; \t";
    if (const std::size_t first = name.find_first_not_of(kMarks); first != kNone)
        name = name.substr(first, name.find_last_not_of(kMarks) + 1 - first);
    const bool is_quoted = name.size() > 2 && name.front() == name.back();
    if (is_quoted && name[0] == '\'') return std::string(name.substr(1, name.size() - 2));
    if (!is_quoted || name[0] != '"' || std::ranges::count(name, '"') % 2 != 0)
        return std::string(name);
    const std::vector<Row> rows = parse_table(std::array{Line{1, name}}, '\t');
    return std::string(rows.empty() ? name : rows[0].at(0));
}

Labels as_labels(Entries entries) {
    const bool has_ids = std::ranges::all_of(entries, [](const NumberedName& entry) {
        const std::string_view name = entry.name;
        return name.size() > kWordNetIdLength + 1 &&
               is_wordnet_id(name.substr(0, kWordNetIdLength)) &&
               std::string_view(" \t,;:").find(name[kWordNetIdLength]) != kNone;
    });
    Labels labels;
    for (NumberedName& entry : entries) {
        if (has_ids) {
            entry.id = entry.name.substr(0, kWordNetIdLength);
            entry.name = bare(std::string_view(entry.name).substr(kWordNetIdLength + 1));
        }
        if (!entry.id.empty()) labels.ids.push_back(std::move(entry.id));
        labels.names.push_back(std::move(entry.name));
    }
    if (labels.ids.size() != labels.names.size()) labels.ids.clear();
    return labels;
}

/// Whether the numbers are meant to be the classes', though some may be missing.
bool count_the_classes(const Entries& entries) {
    const auto [least, most] = std::ranges::minmax(entries, {}, &NumberedName::number);
    return (least.number == 0 || least.number == 1) && most.number <= 2 * std::ssize(entries);
}

/// Whether the numbers are part of the names, as in "1 cup", "2 cups" or "Level 1", "Level 2".
bool need_their_numbers(const Entries& entries) {
    std::map<std::string_view, std::size_t> stems;
    for (const NumberedName& entry : entries) {
        const std::string_view name = entry.name;
        ++stems[name.substr(0, name.find_last_not_of("es") + 1)];
    }
    return 2 * stems.size() <= entries.size();
}

/// Applies `read` to every item, skipping a few unreadable ones at the top as headings.
template <class Item, class Read>
std::optional<Entries> read_below_headings(std::span<const Item> items, Read read) {
    Entries entries;
    for (std::size_t i = 0; i < items.size(); ++i) {
        if (std::optional<NumberedName> entry = read(items[i])) {
            entries.push_back(std::move(*entry));
        } else if (!entries.empty() || i >= kMostLinesAbove) {
            return std::nullopt;
        }
    }
    // One numbered line under a name is no numbered list.
    const bool is_list = entries.size() >= std::min<std::size_t>(items.size(), 2);
    return is_list && count_the_classes(entries) ? std::optional(std::move(entries)) : std::nullopt;
}

/// Parses "7 hen", "7: 'hen'," or "7. hen".
std::optional<NumberedName> number_then_name(const Line& line) {
    const std::string_view text = trimmed(line.text);
    const std::size_t end = text.find_first_of(" \t:)=");
    if (end == kNone) return std::nullopt;
    const auto number = parse_whole_number(text.substr(0, end));
    std::string_view name = trimmed(text.substr(end + 1));
    if (name.starts_with(": ") || name.starts_with("- ") || name.starts_with("= "))
        name.remove_prefix(2);
    if (!number || name.empty()) return std::nullopt;
    return NumberedName{*number, bare(name)};
}

/// Parses "hen 7" or "'hen': 7,".
std::optional<NumberedName> name_then_number(const Line& line) {
    const std::string_view text = line.text.substr(0, line.text.find_last_not_of(", ") + 1);
    const std::size_t last = text.find_last_of(" :=");
    if (last == kNone) return std::nullopt;
    const auto number = parse_whole_number(text.substr(last + 1));
    const std::string_view name = text.substr(0, text.find_last_not_of(" :=", last) + 1);
    if (!number || name.empty()) return std::nullopt;
    return NumberedName{*number, bare(name)};
}

class Table {
public:
    Table(std::span<const Line> lines, char separator)
        : rows_(parse_table(lines, separator)), separator_{separator, ' '} {}

    std::optional<Labels> labels(int classes) const {
        if (rows_.empty()) return std::nullopt;
        if (const auto entries = numbered()) return in_order(*entries);
        check_row_order();
        if (const auto entries = headed()) return as_labels(*entries);
        if (rows_.size() > 2 || std::ssize(rows_.back().fields) < std::max(classes, 2) ||
            std::ssize(rows_) == classes) {
            return std::nullopt;
        }
        return Labels{rows_.back().fields};  // All on one line.
    }

private:
    /// The row that names the columns, among the first few.
    const Row* heading() const {
        const Row* found = nullptr;
        for (const Row& row : std::span(rows_).first(std::min(rows_.size(), kMostLinesAbove))) {
            if (std::ranges::any_of(row.fields, [](const std::string& field) {
                    return parse_whole_number(field).has_value();
                })) {
                break;
            }
            if (found == nullptr && row.fields.size() > 1 && column_headed(row, kNameHeadings))
                found = &row;
        }
        return found;
    }

    /// The column of names: by its heading, or else the first with words in it.
    std::optional<std::size_t> name_column(std::size_t numbers) const {
        const Row& last = rows_.back();
        const auto has_words = [&](std::size_t column) {
            return std::ranges::any_of(
                std::span(rows_).last((rows_.size() + 1) / 2), [column](const Row& row) {
                    const std::string_view field = row.at(column);
                    return !field.empty() && !parse_whole_number(field) && !is_wordnet_id(field);
                });
        };
        if (const Row* above = heading()) {
            for (const std::string_view key : kNameHeadings) {
                const auto column = column_headed(*above, std::array{key});
                if (column && column != numbers && has_words(*column)) return column;
            }
        }
        std::optional<std::size_t> other;
        for (std::size_t column = 0; column < last.fields.size(); ++column) {
            if (column == numbers || last.at(column).empty()) continue;
            if (has_words(column)) return column;
            other = column;
        }
        return other;
    }

    NumberedName entry(const Row& row, std::size_t names, std::size_t end) const {
        const auto id = std::ranges::find_if(row.fields, is_wordnet_id);
        const std::string name =
            row.joined(names, std::clamp(end, names + 1, row.fields.size()), separator_);
        return {0, name.starts_with('\'') ? bare(name) : name, id == row.fields.end() ? "" : *id};
    }

    std::optional<Entries> numbered_by(std::size_t numbers) const {
        const std::optional<std::size_t> names = name_column(numbers);
        if (!names) return std::nullopt;
        // Rows of several lengths have commas in names that are not quoted.
        const auto body = std::span(rows_).subspan(std::min(rows_.size() - 1, std::size_t{1}));
        const bool is_ragged = heading() == nullptr && *names > numbers &&
                               std::ranges::any_of(body, [&](const Row& row) {
                                   return parse_whole_number(row.at(numbers)) &&
                                          row.fields.size() != rows_.back().fields.size();
                               });
        return read_below_headings<Row>(rows_, [&](const Row& row) -> std::optional<NumberedName> {
            const auto number = parse_whole_number(row.at(numbers));
            if (!number || row.at(*names).empty()) return std::nullopt;
            NumberedName found = entry(row, *names, is_ragged ? kNone : 0);
            found.number = *number;
            return found;
        });
    }

    std::optional<Entries> numbered() const {
        std::vector<std::size_t> columns;
        if (const Row* above = heading()) {
            for (const std::string_view key : kNumberHeadings) {
                if (const auto column = column_headed(*above, std::array{key}))
                    columns.push_back(*column);
            }
        }
        constexpr std::size_t kMostColumns = 8;
        for (std::size_t i = 0; i < std::min(rows_.back().fields.size(), kMostColumns); ++i)
            columns.push_back(i);
        for (const std::size_t column : columns) {
            if (auto entries = numbered_by(column)) return entries;
        }
        return std::nullopt;
    }

    /// The rows' own order cannot stand in for numbers that are damaged, or that disagree with it.
    void check_row_order() const {
        const Row* above = heading();
        const std::size_t column = above ? column_headed(*above, kNumberHeadings).value_or(0) : 0;
        const std::span body(above ? above + 1 : rows_.data(), rows_.data() + rows_.size());
        const auto number_in = [column](const Row& row) {
            return parse_whole_number(row.at(column));
        };
        const auto numbered = std::ranges::count_if(
            body, [&](const Row& row) { return row.fields.size() > 1 && number_in(row); });
        if (2 * numbered <= std::ssize(body)) return;
        std::optional<std::int64_t> before;
        for (const Row& row : body) {
            if (number_in(row) <= before) {
                throw InputError(
                    fmt::format("line {}: '{:.40}' does not fit the numbering of the classes",
                                row.line, row.at(column)));
            }
            before = number_in(row);
        }
    }

    std::optional<Entries> headed() const {
        const Row* above = heading();
        const std::optional<std::size_t> names = above ? name_column(kNone) : std::nullopt;
        if (!names) return std::nullopt;
        Entries entries;
        for (const Row& row : std::span(above + 1, rows_.data() + rows_.size())) {
            if (row.at(*names).empty())
                throw InputError(fmt::format("line {}: the class has no name", row.line));
            entries.push_back(entry(row, *names, 0));
        }
        return entries;
    }

    std::vector<Row> rows_;
    std::string separator_;
};

bool is_rule(const Line& line) {
    return line.text.size() > 2 && line.text.find_first_not_of("-=_*") == kNone;
}

/// Whether the first line is set apart, or has a mark of a title that none of the others has.
bool looks_like_title(std::span<const Line> lines) {
    using Mark = bool (*)(std::string_view);
    constexpr std::array<Mark, 5> kMarks{
        [](std::string_view text) { return text.ends_with(':'); },
        [](std::string_view text) { return text.find(' ') != kNone; },
        [](std::string_view text) { return text[0] >= 'A' && text[0] <= 'Z'; },
        [](std::string_view text) { return !parse_whole_number(text); },
        [](std::string_view text) {
            static const std::regex words(
                "(^|[^a-z])(labels?|class(es)?|categories|names)($|[^a-z])");
            constexpr std::size_t kEnough = 200;
            return std::regex_search(ascii_lowercase(text.substr(0, kEnough)), words);
        }};
    const bool is_set_apart = lines[1].number > lines[0].number + 1 &&
                              lines.back().number - lines[1].number == std::ssize(lines) - 2;
    return is_set_apart || std::ranges::any_of(kMarks, [&](Mark mark) {
               const auto has_mark = [mark](const Line& line) { return mark(bare(line.text)); };
               return has_mark(lines[0]) && std::ranges::none_of(lines.subspan(1), has_mark);
           });
}

/// Whether the line is a heading that no class would be named, so the line count need not decide.
bool is_plain_heading(const Line& line) {
    const std::string key = heading_key(bare(line.text));
    return key != "name" && std::ranges::count(kNameHeadings, key) > 0;
}

Labels plain_names(std::span<const Line> lines, int classes) {
    while (lines.size() > 1) {
        const bool is_spare = std::ssize(lines) > classes;
        const bool is_above = is_plain_heading(lines[0]) ||
                              (is_spare && (is_rule(lines[0]) || is_rule(lines[1]) ||
                                            is_plain_heading(lines[1]) || looks_like_title(lines)));
        if (!is_above) break;
        lines = lines.subspan(1);
    }
    Entries entries;
    for (const Line& line : lines) entries.push_back({0, bare(line.text)});
    return as_labels(std::move(entries));
}

/// "# A note" is a comment. "#" and "#tag", like a row of bare commas, are names if the count
/// needs them.
std::vector<Line> without_comments(std::vector<Line> lines, int classes) {
    std::erase_if(lines, [](const Line& line) {
        const std::string_view text = trimmed(line.text);
        const std::size_t after = text.find_first_not_of('#');
        return after != 0 && after != kNone && text[after] == ' ';
    });
    std::vector<Line> fewer = lines;
    std::erase_if(fewer, [](const Line& line) {
        return trimmed(line.text).starts_with('#') || line.text.find_first_not_of(",;\t ") == kNone;
    });
    return std::ssize(lines) == classes ? lines : fewer;
}

}  // namespace

Labels in_order(std::vector<NumberedName> entries) {
    std::ranges::stable_sort(entries, {}, &NumberedName::number);
    const int first = !entries.empty() && entries[0].number == 1 ? 1 : 0;
    for (std::int64_t i = 0; i < std::ssize(entries); ++i) {
        if (entries[i].number == first + i) continue;
        if (i > 0 && entries[i].number == entries[i - 1].number)
            throw InputError(fmt::format("two classes have the number {}", entries[i].number));
        throw InputError(fmt::format(
            "the classes must be numbered from 0 or from 1, and there is no {}", first + i));
    }
    Labels labels = as_labels(std::move(entries));
    labels.first_number = first;
    return labels;
}

Labels labels_in_lines(std::string_view text, int classes) {
    const std::vector<Line> lines = without_comments(rows_of(text), classes);
    if (lines.empty()) return {};
    if (const std::optional<char> separator = separator_of(lines)) {
        if (std::optional<Labels> labels = Table(lines, *separator).labels(classes)) return *labels;
    }
    for (const auto read : {number_then_name, name_then_number}) {
        const std::optional<Entries> entries = read_below_headings<Line>(lines, read);
        if (entries && !need_their_numbers(*entries)) return in_order(*entries);
    }
    return plain_names(lines, classes);
}

}  // namespace convscope
