// HiResCAM (Draelos and Carin, 2020): map = ReLU(sum over c of g * A).
#include "engine/explain/cam.hpp"

namespace convscope::methods {

template <>
ExplainMethod describe<struct HiResCam>() {
    return {.name = "hirescam",
            .title = "HiResCAM",
            .summary =
                "Gradient times activation at each place, with no averaging, so it keeps one "
                "object apart from others like it.",
            .variant_of = "gradcam",
            .target = TargetKind::ClassAtLayer,
            .start = [](const ExplainCall& call) {
                return cam_by_place(call, [](float g) { return g; });
            }};
}

}  // namespace convscope::methods
