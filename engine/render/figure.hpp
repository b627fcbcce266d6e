#pragma once

#include <string>
#include <utility>
#include <vector>

#include "engine/explain/result.hpp"
#include "engine/model/model.hpp"
#include "engine/render/pictures.hpp"

namespace convscope {

/// An explanation as captioned pictures.
struct Figure {
    std::string summary;
    std::vector<Picture> pictures;  ///< All of one shape.
    std::vector<std::pair<Rgb8, std::string>> legend;
    std::vector<std::string> warnings;
    TensorId layer = 0;  ///< The one that it is about.
};

/// Names any class that can be explained, such as a channel of a segmentation.
std::string class_name(const Model& model, int index);

Figure render_figure(const Model& model, const Tensor& input, const ExplainResult& result);

/// An explanation of one input, reduced to how much each place matters.
struct HeatOverlay {
    Image picture;
    Tensor map;  ///< [height, width], and not negative.
    Field field;
    float peak = 0;  ///< Where the colours should end.
};

/// A signed map gives its magnitude, and an occlusion how far the score falls.
HeatOverlay overlay_of(const Model& model, const Tensor& input, const ExplainResult& result);

/// The pictures side by side, large enough to look at.
Image as_one_picture(const Figure& figure);

}  // namespace convscope
