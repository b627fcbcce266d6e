#include "app/views/registry.hpp"

#include <algorithm>
#include <array>

#include "engine/base/errors.hpp"

namespace convscope::app {

// clang-format off
constexpr std::array kViews{
    &describe_view<struct MapsTag>,
    &describe_view<struct FiltersTag>,
    &describe_view<struct OverlayTag>,
    &describe_view<struct GalleryTag>,
    &describe_view<struct ArithmeticTag>,
    &describe_view<struct TokensTag>,
    &describe_view<struct ConnectionsTag>,
    &describe_view<struct CircuitTag>,
    &describe_view<struct GraphTag>,
    &describe_view<struct ProfilerTag>,
    &describe_view<struct ResultTag>,
    &describe_view<struct ExplainTag>,
    &describe_view<struct FaithfulnessTag>,
    &describe_view<struct CompareTag>,
    &describe_view<struct DistortTag>,
    &describe_view<struct DataTag>,
    &describe_view<struct DiffTag>,
    &describe_view<struct TrainTag>,
    &describe_view<struct EvolveTag>,
};
// clang-format on

std::span<const ViewType> view_types() {
    static const std::vector<ViewType> all = [] {
        std::vector<ViewType> described(kViews.size());
        std::ranges::transform(kViews, described.begin(), [](auto describe) { return describe(); });
        return described;
    }();
    return all;
}

std::vector<std::string_view> view_ids() {
    std::vector<std::string_view> ids(view_types().size());
    std::ranges::transform(view_types(), ids.begin(), &ViewType::id);
    return ids;
}

const ViewType& find_view(std::string_view id) {
    const auto found = std::ranges::find(view_types(), id, &ViewType::id);
    if (found == view_types().end()) throw InputError("there is no view " + std::string(id));
    return *found;
}

}  // namespace convscope::app
