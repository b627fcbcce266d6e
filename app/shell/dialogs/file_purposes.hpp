// What each of the dialogs that choose a file is for.
#pragma once

#include "app/shell/workspace.hpp"

namespace convscope::app {

struct FilePurpose {
    enum class Kind : std::uint8_t { Open, OpenFileOrFolder, Save };

    Dialog dialog;
    std::string_view title;
    Kind kind;
    /// The files to list. A saved file gets the first. With none, the list is of inputs.
    std::vector<std::string_view> extensions;
    void (*act)(Workspace&, const Path&);
    /// For saving; without the extension.
    std::string (*suggest_name)(const Workspace&) = nullptr;
};

/// `dialog` must be one that chooses a file.
const FilePurpose& purpose_of(Dialog dialog);

}  // namespace convscope::app
