#pragma once

#include <string>
#include <utility>
#include <vector>

#include "engine/explain/request.hpp"
#include "engine/render/pictures.hpp"

namespace convscope::app {

/// An answer as people are shown it.
struct Explanation {
    Method method = Method::Deconv;
    double progress = 1;
    std::string summary;
    std::vector<Picture> pictures;  ///< All of one shape.
    std::vector<std::pair<Rgb, std::string>> legend;
    std::vector<std::string> warnings;
    bool is_refusal = false;  ///< `summary` says why the method does not apply.
};

/// For any class that can be explained, such as a channel of a segmentation.
std::string class_name(const Model& model, int index);

Explanation present(const Model& model, const Tensor& input, const ExplainResult& result);

/// The pictures side by side, large enough to look at.
Image as_one_picture(const Explanation& explanation);

}  // namespace convscope::app
