#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "engine/base/files.hpp"

namespace convscope::app {

/// One field that a view keeps in a saved view. The file's reader checks values against it.
struct SavedField {
    /// A Model is a built-in one's name or a file.
    enum class Type : std::uint8_t { Flag, Number, Real, Choice, Names, Model, File, Files };

    std::string key;
    Type type = Type::Flag;
    std::vector<std::string_view> choices;
};

inline bool is_model_path(const std::string& model) {
    return model.find_first_of("./") != std::string::npos;
}

/// The values of the views' fields. Paths are absolute here, and relative in the file.
struct SavedFields {
    using Value = std::variant<bool, int, double, std::string, std::vector<std::string>, Path,
                               std::vector<Path>>;

    std::map<std::string, Value> values;

    template <class Type>
    std::optional<Type> get(const std::string& key) const {
        const auto found = values.find(key);
        return found == values.end() ? std::nullopt : std::optional(std::get<Type>(found->second));
    }

    void set_model(const std::string& key, const std::string& model) {
        values[key] = is_model_path(model) ? Value(Path(model)) : Value(model);
    }
    std::optional<std::string> model(const std::string& key) const {
        const auto found = values.find(key);
        const Path* file = found == values.end() ? nullptr : std::get_if<Path>(&found->second);
        return file != nullptr ? file->native() : get<std::string>(key);
    }

    /// For an enum whose order is that of `names`.
    template <class Enum>
    Enum choice(const std::string& key, std::span<const std::string_view> names,
                Enum otherwise) const {
        const auto found = std::ranges::find(names, get<std::string>(key).value_or(""));
        return found == names.end() ? otherwise : static_cast<Enum>(found - names.begin());
    }
    template <class Enum>
    void set_choice(const std::string& key, std::span<const std::string_view> names, Enum value) {
        values[key] = std::string(names[static_cast<int>(value)]);
    }
};

/// Something that a saved view shows, and that is in no file yet. It gets one beside the view.
struct SavedPart {
    std::string key;  ///< Of the field that names the file.
    std::string file_name;
    std::function<void(const Path&)> write;  ///< Called on the worker's thread.
    std::function<void()> on_saved;
};

}  // namespace convscope::app
