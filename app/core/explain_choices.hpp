#pragma once

#include <optional>
#include <vector>

#include "engine/explain/methods/registry.hpp"

namespace convscope::app {

/// For Grad-CAM, the second means "at the chosen layer".
enum class Subject : std::uint8_t { Class, Channel };

struct ExplainChoices {
    const ExplainMethod* method = explain_methods().data();
    Subject subject = Subject::Class;
    std::optional<int> class_index;      ///< By default the top class.
    std::optional<int> position;         ///< The value that was clicked in the chosen channel.
    std::map<std::string, int> options;  ///< Those that the user has set, for any method.
    std::vector<Path> photos;
    bool live_deconv = false;  ///< In the channel panel, beside any view.
};

/// The value under the cursor.
struct Probe {
    Unit unit;
    bool is_exact = false;  ///< The cells are large enough for the cursor to mean this very one.
};

}  // namespace convscope::app
