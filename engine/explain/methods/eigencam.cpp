// Eigen-CAM (Muhammad and Yeasin, 2020): each place's centred activations, along their first
// principal axis. Of its two directions, the map takes the one in which activations grow.
#include <cmath>

#include "engine/base/principal_axes.hpp"
#include "engine/explain/cam.hpp"

namespace convscope::methods {
namespace {

/// With far fewer places than channels, it is found from their small Gram matrix, whose first
/// eigenvector gives each place's share in the axis.
pca::Vector first_axis(const pca::Vectors& centred) {
    if (4 * centred.size() > centred[0].size()) return pca::principal_axes(centred, 1).at(0);
    pca::Vectors gram(centred.size(), pca::Vector(centred.size()));
    for (std::size_t i = 0; i < gram.size(); ++i) {
        for (std::size_t j = 0; j <= i; ++j)
            gram[i][j] = gram[j][i] = pca::dot_product(centred[i], centred[j]);
    }
    pca::centre(gram);
    const pca::Vector shares = pca::principal_axes(gram, 1).at(0);
    pca::Vector axis(centred[0].size());
    for (std::size_t i = 0; i < shares.size(); ++i) pca::add_scaled(axis, shares[i], centred[i]);
    const float length = std::sqrt(pca::dot_product(axis, axis));
    for (float& value : axis) value = length > 0 ? value / length : 0;
    return axis;
}

std::unique_ptr<ExplainJob> start_eigencam(const ExplainCall& call) {
    const Floats maps = activations_for_cam(call);
    const MapLayout layout = call.context.graph().tensors[call.unit.tensor].layout();
    pca::Vectors places(layout.plane(), pca::Vector(layout.channels));
    for (std::size_t i = 0; i < maps.size(); ++i)
        places[i % places.size()][i / places.size()] = maps[i];
    pca::Vectors centred = places;
    const pca::Vector mean = pca::centre(centred);
    const pca::Vector axis = first_axis(centred);
    Floats map(places.size());
    double with_norm = 0;
    for (std::size_t i = 0; i < map.size(); ++i) {
        map[i] = pca::dot_product(places[i], axis) - pca::dot_product(mean, axis);
        with_norm += map[i] * std::sqrt(pca::dot_product(places[i], places[i]));
    }
    for (float& value : map) value = with_norm < 0 ? -value : value;
    return finish_cam(call, std::move(map));
}

}  // namespace

template <>
ExplainMethod describe<struct EigenCam>() {
    return {.name = "eigencam",
            .title = "Eigen-CAM",
            .summary =
                "The layer's first principal component. It uses no gradient, and is the same for "
                "every class.",
            .variant_of = "gradcam",
            .target = TargetKind::ClassAtLayer,
            .start = start_eigencam};
}

}  // namespace convscope::methods
