// LayerCAM (Jiang et al., 2021): map = ReLU(sum over c of ReLU(g) * A).
#include "engine/explain/cam.hpp"
#include "kernels/common/scalar.hpp"

namespace convscope::methods {

template <>
ExplainMethod describe<struct LayerCam>() {
    return {.name = "layercam",
            .title = "LayerCAM",
            .summary =
                "Positive gradient times activation at each place. It stays clear in early, fine "
                "layers.",
            .variant_of = "gradcam",
            .target = TargetKind::ClassAtLayer,
            .start = [](const ExplainCall& call) {
                return cam_by_place(call, [](float g) { return kernels::rectify(g); });
            }};
}

}  // namespace convscope::methods
