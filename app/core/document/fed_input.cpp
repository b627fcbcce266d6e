#include "app/core/document/fed_input.hpp"

#include <utility>

#include "engine/model/input.hpp"

namespace convscope::app {

FedInput::FedInput(Tensor tensor, const Model& model)
    : picture_(model.takes_images() ? std::make_shared<Image>(picture_of(tensor, model)) : nullptr),
      tensor_(std::move(tensor)) {}

FedInput::FedInput(Image fitted, Preprocessing steps)
    : picture_(std::make_shared<Image>(std::move(fitted))), steps_(std::move(steps)) {}

const Tensor& FedInput::tensor() const {
    const std::scoped_lock lock(mutex_);
    if (!tensor_) tensor_ = normalise(*picture_, steps_);
    return *tensor_;
}

}  // namespace convscope::app
