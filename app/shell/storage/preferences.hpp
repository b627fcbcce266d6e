#pragma once

#include <map>
#include <optional>
#include <string>

#include "app/core/settings.hpp"
#include "engine/base/files.hpp"

namespace convscope::app {

/// The choices that the window remembers between runs. docs/formats.md gives the file's format.
class Preferences {
public:
    /// A damaged file is set aside, and one of a later format is left alone.
    explicit Preferences(Path file);

    /// What the user should be told about the file.
    const std::optional<std::string>& complaint() const { return complaint_; }

    void apply_to(ViewSettings& settings) const;

    /// Writes what has changed since the last call, so that a flag holds for its own run only.
    /// Throws a FileError, once, if that fails.
    void remember(const ViewSettings& settings);

private:
    using Words = std::map<std::string, std::string>;

    void read();

    Path file_;
    Words stored_;
    std::optional<Words> seen_;
    std::optional<std::string> complaint_;
    bool may_write_ = true;
};

}  // namespace convscope::app
