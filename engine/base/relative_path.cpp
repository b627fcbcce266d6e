#include "engine/base/relative_path.hpp"

#include <algorithm>

namespace convscope {

Path relative_path(const Path& file, const Path& folder) {
    namespace fs = std::filesystem;
    const auto resolved = [](const Path& path) {
        std::error_code error;
        const Path real = fs::weakly_canonical(path, error);
        return error ? path.lexically_normal() : real;
    };
    const auto climbs = [](const Path& way) { return std::count(way.begin(), way.end(), ".."); };
    const Path start = resolved(fs::absolute(folder / "."));
    Path above = fs::absolute(file);
    Path best = resolved(above).lexically_relative(start);
    // Try resolving symlinks in ever shorter prefixes `above`, with `below` kept as written. A ".."
    // must always be resolved, since its meaning depends on the symlinks before it.
    for (Path below; above.has_relative_path() && above.filename() != "..";) {
        below = below.empty() ? above.filename() : above.filename() / below;
        above = above.parent_path();
        const Path way = (resolved(above) / below).lexically_normal().lexically_relative(start);
        if (climbs(way) <= climbs(best)) best = way;
    }
    return best;
}

}  // namespace convscope
