// These convert to Unicode's normal forms NFC and NFD (as on a Mac), in which one name can be spelt
// differently. Text that is not UTF-8 comes back as it is.
#pragma once

#include <string>
#include <string_view>

namespace convscope {

std::string composed(std::string_view text);
std::string decomposed(std::string_view text);

/// Converts to NFC and folds the case, for comparing names.
std::string caseless(std::string_view text);

/// A byte that is not UTF-8 becomes U+DC00 plus its value, as in Python's names of files.
std::u32string code_points(std::string_view text);

}  // namespace convscope
