#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <stdexcept>
#include <string>

namespace convscope {

/// A file, name or option from the user cannot be used.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// An InputError whose message starts with the file's path.
class FileError : public InputError {
public:
    FileError(const std::filesystem::path& file, const std::string& cause)
        : InputError(file.string() + ": " + cause), path_length_(file.native().size()) {}

    std::filesystem::path file() const { return std::string(what(), path_length_); }

private:
    std::size_t path_length_;
};

/// An InputError for going past a stated limit.
class LimitError : public InputError {
public:
    /// Says whether a smaller model input could stay within the limit.
    enum class Kind : std::uint8_t { GrowsWithInput, Fixed };

    LimitError(Kind kind, const std::string& message) : InputError(message), kind_(kind) {}

    Kind kind() const { return kind_; }

private:
    Kind kind_;
};

/// The machine lacks something, such as a GPU or a display.
class MachineError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Calls `work`, and prefixes `file` to any InputError that does not yet name a file.
template <class Work>
auto naming_file(const std::filesystem::path& file, Work work) {
    try {
        return work();
    } catch (const FileError&) {
        throw;
    } catch (const InputError& error) {
        throw FileError(file, error.what());
    }
}

/// One printable line for the user.
std::string error_line(const std::exception& error);

}  // namespace convscope
