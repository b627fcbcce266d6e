#include "app/views/registry.hpp"

#include <algorithm>
#include <array>

#include "engine/base/errors.hpp"

namespace convscope::app {

// clang-format off
constexpr std::array kViews{
    &describe_view<class MapsView>,
    &describe_view<class FiltersView>,
    &describe_view<class OverlayView>,
    &describe_view<class ExplainView>,
    &describe_view<class CompareView>,
    &describe_view<class GraphView>,
    &describe_view<class ProfilerView>,
    &describe_view<class ArithmeticView>,
    &describe_view<class DistortView>,
    &describe_view<class TrainView>,
    &describe_view<class EvolveView>,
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
