#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace convscope::test {

/// The model with a size, an attribute, a constant, an operator or a connection changed, often to
/// an extreme. Changes to bytes nearly always stop at protobuf's parser. Nothing if it is no model.
std::optional<std::string> mutate_model(std::string_view bytes, unsigned seed);

}  // namespace convscope::test
