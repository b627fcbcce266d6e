#pragma once

#include "app/core/commands.hpp"

namespace convscope::app {

struct SearchHit {
    enum class Kind : std::uint8_t { Command, Layer, Class };

    Kind kind = Kind::Command;
    int index = 0;  ///< Among the commands, the tensors or the classes.
    std::string name;
    std::string detail;
};

/// The layers, classes and commands that have every word of `typed` in their name or detail, the
/// closest first. Among equals, those of the kind `preferred` lead.
std::vector<SearchHit> search(const Scene& scene, const Commands& commands, std::string_view typed,
                              SearchHit::Kind preferred);

}  // namespace convscope::app
