#include "app/shell/dialogs/search.hpp"

#include <map>
#include <sstream>

#include <fmt/core.h>

#include "engine/base/text.hpp"
#include "engine/graph/description.hpp"
#include "engine/render/figure.hpp"

namespace convscope::app {
namespace {

using Kind = SearchHit::Kind;

std::vector<SearchHit> everything(const Scene& scene, const Commands& commands) {
    std::vector<SearchHit> all;
    for (int i = 0; i < std::ssize(commands.all()); ++i) {
        const Command& command = commands.all()[i];
        if (command.menu.empty() || command.id == "search" || !commands.can_run(command.id))
            continue;
        all.push_back({Kind::Command, i, std::string(command.label),
                       fmt::format("{} menu{}{}", command.menu, command.key.empty() ? "" : " · ",
                                   command.key)});
    }
    for (TensorId tensor = 0; tensor < scene.graph().tensor_count(); ++tensor) {
        std::string detail = operator_title(scene.graph(), tensor);
        if (scene.label(tensor) != scene.name(tensor)) detail += " · " + scene.name(tensor);
        all.push_back({Kind::Layer, tensor, scene.label(tensor), detail});
    }
    for (int i = 0, classes = explainable_classes(scene.model()); i < classes; ++i)
        all.push_back({Kind::Class, i, class_name(scene.model(), i), fmt::format("class {}", i)});
    return all;
}

/// Lower is closer. None if it does not match.
std::optional<int> distance_of(const SearchHit& hit, const std::string& typed, Kind preferred) {
    const std::string name = ascii_lowercase(hit.name);
    const bool is_numbered =
        hit.kind == Kind::Class || (hit.kind == Kind::Layer && hit.kind == preferred);
    if (name == typed || (is_numbered && parse_integer(typed) == hit.index)) return 0;
    if (name.starts_with(typed)) return 1;
    if (name.find(typed) != std::string::npos) return 2;
    const std::string all = name + " " + ascii_lowercase(hit.detail);
    std::istringstream words(typed);
    for (std::string word; words >> word;) {
        if (all.find(word) == std::string::npos) return std::nullopt;
    }
    return 3;
}

}  // namespace

std::vector<SearchHit> search(const Scene& scene, const Commands& commands, std::string_view typed,
                              Kind preferred) {
    const std::string words = ascii_lowercase(trimmed(typed));
    // One who asks for a layer or a class gets all of those first.
    const int lead = preferred == Kind::Command ? 1 : 100;
    std::multimap<int, SearchHit> ranked;
    for (SearchHit& hit : everything(scene, commands)) {
        if (const std::optional<int> distance = distance_of(hit, words, preferred))
            ranked.emplace(2 * *distance - (hit.kind == preferred ? lead : 0), std::move(hit));
    }
    std::vector<SearchHit> hits;
    hits.reserve(ranked.size());
    for (auto& [rank, hit] : ranked) hits.push_back(std::move(hit));
    return hits;
}

}  // namespace convscope::app
