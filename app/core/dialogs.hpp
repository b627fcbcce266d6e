#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "engine/base/files.hpp"

namespace convscope::app {

enum class Dialog : std::uint8_t {
    None,
    File,
    Search,
    FindClass,  ///< The same box, with the classes first.
    FindLayer,
    Settings,
    Hub,
    Keys,
    ModelCard,
    Figure,
    Exporting,
    Unsaved
};

/// What a file is being chosen for.
struct FileRequest {
    enum class Kind : std::uint8_t { Open, OpenFileOrFolder, Save, SaveLesson };

    std::string_view title;
    Kind kind = Kind::Open;
    /// The files to list. A saved file gets the first. With none, the list is of inputs.
    std::vector<std::string_view> extensions;
    std::function<void(const Path&)> act;
    std::string suggested_name;  ///< For saving; without the extension.
    bool lists_videos_and_views = false;
};

/// The dialog that is open, if any.
struct Dialogs {
    Dialog open = Dialog::None;
    FileRequest file;  ///< Of Dialog::File.

    void choose_file(FileRequest request) {
        file = std::move(request);
        open = Dialog::File;
    }
};

}  // namespace convscope::app
