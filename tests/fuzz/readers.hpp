// The file readers that are our own, as the fuzzer and the tests of its findings call them.
#pragma once

#include <string_view>

namespace convscope::test {

/// Whether the reader took the bytes. A refusal must be one that the user is meant to see; any
/// other exception is passed on.
bool feed_reader(std::string_view reader, std::string_view bytes);

}  // namespace convscope::test
