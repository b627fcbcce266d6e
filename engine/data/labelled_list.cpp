#include "engine/data/labelled_list.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/data/class_finder.hpp"
#include "engine/io/table.hpp"
#include "engine/io/unicode.hpp"
#include "engine/model/input.hpp"

namespace convscope {
namespace {

// The column headings that are recognised, the likeliest first.
constexpr auto kPathHeadings = std::to_array<std::string_view>(
    {"path", "filepath", "imagepath", "filename", "file", "image", "img", "imagename"});
constexpr auto kLabelHeadings =
    std::to_array<std::string_view>({"label", "labels", "class", "classname", "labelname",
                                     "classid", "labelid", "category", "target", "y"});

struct Entry {
    int line = 0;
    Path file;
    std::string label;
};

class ListReader {
public:
    /// Without `classes`, only the files are read.
    ListReader(std::vector<Line> lines, Path folder, const ClassFinder* classes)
        : folder_(std::move(folder)), classes_(classes) {
        std::erase_if(lines, [this](const Line& line) { return is_comment(line); });
        separator_ = separator_of(lines).value_or(' ');
        rows_ = parse_table(lines, separator_);
        if (separator_ == ' ') {
            for (Row& row : rows_) std::erase(row.fields, "");
        }
    }

    std::vector<Entry> entries() const {
        const auto first =
            std::ranges::find_if(rows_, [this](const Row& row) { return is_data(row); });
        const std::span body(first, rows_.end());
        std::vector<Entry> entries;
        if (body.empty()) return entries;
        const Row* heading = first == rows_.begin() ? nullptr : &*std::prev(first);
        const auto columns = columns_of(heading, body);
        for (const Row& row : body) {
            entries.push_back(columns ? Entry{row.line, file_named(row.at(columns->first)),
                                              std::string(row.at(columns->second))}
                                      : split(row));
        }
        return entries;
    }

private:
    using Columns = std::pair<std::size_t, std::size_t>;  ///< Of the path and the label.

    /// Finds a listed file, allowing for another system's slashes and Unicode normal form.
    Path file_named(std::string_view written) const {
        std::string name(written);
        std::ranges::replace(name, '\\', '/');
        if (is_file(folder_ / name)) return folder_ / name;
        for (const std::string& form : {composed(name), decomposed(name)}) {
            if (is_file(folder_ / form)) return folder_ / form;
        }
        return name.empty() ? Path() : folder_ / name;
    }

    static bool is_file(const Path& file) {
        std::error_code ignored;
        return std::filesystem::is_regular_file(file, ignored);
    }

    bool names_input(std::string_view written) const {
        const Path file = file_named(written);
        return is_file(file) || looks_like_input(file);
    }

    bool is_comment(const Line& line) const {
        const std::string_view text = trimmed(line.text);
        if (!text.starts_with('#')) return false;
        constexpr std::string_view kSeparators = " \t,;|";
        constexpr std::size_t kLongestPath = 4096;
        for (std::size_t end = text.find_first_of(kSeparators); end < kLongestPath;
             end = text.find_first_of(kSeparators, end + 1)) {
            if (is_file(file_named(text.substr(0, end)))) return false;
        }
        return true;
    }

    /// Whether the row is data, not a title or heading. A row whose file is missing is still data.
    bool is_data(const Row& row) const {
        const bool has_path = std::ranges::any_of(
            row.fields, [this](const std::string& field) { return names_input(field); });
        return has_path || is_file(split(row).file) ||
               (row.fields.size() == 2 && row.at(0).find('/') != std::string_view::npos &&
                (classes_ == nullptr || classes_->knows(row.at(1))));
    }

    /// Splits a row into path and label, either of which may contain an unquoted separator.
    Entry split(const Row& row) const {
        constexpr std::size_t kMostFields = 64;
        const std::size_t count = std::min(row.fields.size(), kMostFields);
        const std::string tight(1, separator_);
        const std::string loose = separator_ == ' ' ? tight : tight + ' ';
        for (std::size_t at = 1; at <= count; ++at) {
            for (const std::string& separator : {tight, loose}) {
                if (const Path file = file_named(row.joined(0, at, separator)); is_file(file))
                    return {row.line, file, row.joined(at, count, loose)};
            }
        }
        if (count < 2) return {row.line, file_named(row.at(0))};
        return {row.line, file_named(row.joined(0, count - 1, tight)), row.fields[count - 1]};
    }

    std::optional<std::size_t> path_column(const Row* heading, std::span<const Row> body) const {
        constexpr std::size_t kEnough = 20;
        for (const Row& row : body.first(std::min(body.size(), kEnough))) {
            const auto headed = heading ? column_headed(*heading, kPathHeadings) : std::nullopt;
            if (headed && is_file(file_named(row.at(*headed)))) return headed;
            const auto found = std::ranges::find_if(row.fields, [this](const std::string& field) {
                return is_file(file_named(field));
            });
            if (found != row.fields.end()) return found - row.fields.begin();
        }
        return heading ? column_headed(*heading, kPathHeadings) : std::nullopt;
    }

    /// Finds the path and label columns. None if each row is simply a path and then a label.
    std::optional<Columns> columns_of(const Row* heading, std::span<const Row> body) const {
        const std::optional<std::size_t> paths = path_column(heading, body);
        if (!paths) return std::nullopt;
        if (!classes_) return *paths == 0 ? std::nullopt : std::optional(Columns{*paths, *paths});
        const std::size_t width = std::max(body[0].fields.size(), body.back().fields.size());
        const bool has_two_headings = heading != nullptr && heading->fields.size() == 2;
        if (*paths == 0 && has_two_headings) return std::nullopt;
        if (const auto labels = heading ? column_headed(*heading, kLabelHeadings) : std::nullopt;
            labels && labels != paths) {
            return Columns{*paths, *labels};
        }
        if (*paths == 0 && (width <= 2 || classes_->knows(split(body[0]).label)))
            return std::nullopt;
        std::vector<std::size_t> others;
        for (std::size_t column = 0; column < width; ++column) {
            if (column != paths && !body[0].at(column).empty()) others.push_back(column);
        }
        const auto lacks_a_class = [&](std::size_t column) {
            return !std::ranges::all_of(
                body, [&](const Row& row) { return classes_->knows(row.at(column)); });
        };
        const auto disagrees = [&](std::size_t column) {
            return !std::ranges::all_of(body, [&](const Row& row) {
                return classes_->find(row.at(column)) == classes_->find(row.at(others[0]));
            });
        };
        if (others.size() > 1) std::erase_if(others, lacks_a_class);
        if (others.empty() || std::ranges::any_of(std::span(others).subspan(1), disagrees)) {
            throw InputError(
                fmt::format("line {}: it is not clear which column holds the class; give it the "
                            "heading 'label'",
                            body[0].line));
        }
        return Columns{*paths, others[0]};
    }

    Path folder_;
    const ClassFinder* classes_;
    char separator_ = ' ';
    std::vector<Row> rows_;
};

}  // namespace

Dataset parse_labelled_list(std::string_view bytes, const Path& folder, const Model& model) {
    const std::string text = as_utf8(bytes);
    ClassFinder classes(model);
    const std::vector<Entry> entries = ListReader(rows_of(text), folder, &classes).entries();
    std::vector<std::string> names(entries.size());
    std::ranges::transform(entries, names.begin(), &Entry::label);
    classes.count_as(names);
    Dataset dataset;
    for (const Entry& entry : entries) {
        try {
            if (entry.file.empty() || entry.label.empty())
                throw InputError("a path and a label are needed");
            dataset.labels.push_back(classes.find(entry.label));
        } catch (const InputError& error) {
            throw InputError(fmt::format("line {}: {}", entry.line, error.what()));
        }
        dataset.files.push_back(entry.file);
    }
    return dataset;
}

std::vector<Path> files_in_list(const Path& list) {
    constexpr std::ptrdiff_t kFirstLines = 100;
    const std::string text = as_utf8(read_file(list));
    const std::vector<Line> lines = rows_of(text);
    // Any text may be given, and looking for each of its lines on the disk would take long.
    const std::vector start(lines.begin(),
                            lines.begin() + std::min(kFirstLines, std::ssize(lines)));
    std::vector<Path> files;
    if (ListReader(start, list.parent_path(), nullptr).entries().empty()) return files;
    for (const Entry& entry : ListReader(lines, list.parent_path(), nullptr).entries()) {
        if (entry.file.empty())
            throw FileError(list, fmt::format("line {}: a path is needed", entry.line));
        files.push_back(entry.file);
    }
    return files;
}

Dataset open_labelled_list(const Path& list, const Model& model) {
    return parse_labelled_list(read_file(list), list.parent_path(), model);
}

}  // namespace convscope
