#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/core/dialogs.hpp"

namespace convscope::app {

/// The state of the dialog that opens or saves a file.
class FileBrowser {
public:
    struct Entry {
        Path path;
        std::string name;
        bool is_folder = false;
    };

    FileBrowser(FileRequest request, const Path& folder);

    std::string typed;  ///< A name within the folder, or a whole path.

    const FileRequest& request() const { return request_; }
    bool is_saving() const { return request_.kind == FileRequest::Kind::Save || saves_lesson(); }
    bool takes_folders() const { return request_.kind == FileRequest::Kind::OpenFileOrFolder; }
    const Path& folder() const { return folder_; }
    const std::vector<Entry>& entries() const { return entries_; }
    std::optional<int> highlighted() const { return highlighted_; }
    const std::string& complaint() const { return complaint_; }
    /// Whether accepting now would overwrite the file that the user has just been asked about.
    bool is_confirming() const { return to_replace_ && *to_replace_ == target(); }

    void enter(const Path& folder);
    void highlight(int entry);

    /// Acts on what is typed. Returns the chosen file; or nothing, having entered a folder, or
    /// having left a complaint or a question.
    std::optional<Path> accept();

private:
    bool saves_lesson() const { return request_.kind == FileRequest::Kind::SaveLesson; }
    Path typed_path() const;
    Path target() const;

    bool lists(const Path& file) const;

    FileRequest request_;
    Path folder_;
    std::vector<Entry> entries_;
    std::optional<int> highlighted_;
    std::string complaint_;
    std::string name_to_save_;
    std::optional<Path> to_replace_;
};

}  // namespace convscope::app
