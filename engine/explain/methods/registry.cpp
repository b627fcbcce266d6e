#include "engine/explain/methods/registry.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "engine/base/errors.hpp"

namespace convscope {
namespace methods {

// clang-format off
constexpr std::array kAll{
    &describe<struct Deconv>,
    &describe<struct Gradient>,
    &describe<struct Guided>,
    &describe<struct GradCam>,
    &describe<struct Integrated>,
    &describe<struct Occlusion>,
    &describe<struct Top9>,
    &describe<struct Maximize>,
    &describe<struct Rollout>,
    &describe<struct GradCamPlus>,
    &describe<struct HiResCam>,
    &describe<struct LayerCam>,
    &describe<struct XGradCam>,
    &describe<struct EigenCam>,
    &describe<struct SmoothGrad>,
};
// clang-format on

}  // namespace methods

std::span<const ExplainMethod> explain_methods() {
    static const std::vector<ExplainMethod> all = [] {
        std::vector<ExplainMethod> described(methods::kAll.size());
        std::ranges::transform(methods::kAll, described.begin(),
                               [](auto describe) { return describe(); });
        return described;
    }();
    return all;
}

std::vector<std::string_view> method_names() {
    std::vector<std::string_view> names(explain_methods().size());
    std::ranges::transform(explain_methods(), names.begin(), &ExplainMethod::name);
    return names;
}

const ExplainMethod* find_method(std::string_view name) {
    const auto found = std::ranges::find(explain_methods(), name, &ExplainMethod::name);
    if (found == explain_methods().end())
        throw InputError(fmt::format("there is no method '{}'; there are {}", name,
                                     fmt::join(method_names(), ", ")));
    return &*found;
}

}  // namespace convscope
