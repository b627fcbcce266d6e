#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace convscope {

struct LabelledPath {
    int line = 0;
    std::string path;
    std::string label;  ///< Empty if the line has only one field.
};

/// Lines of a path and a label, parted by a tab, a comma, a semicolon or spaces, as editors and
/// spreadsheets save them. Blank lines and `#` comments are left out; headings are not.
std::vector<LabelledPath> parse_label_list(std::string_view bytes);

}  // namespace convscope
