#pragma once

#include <memory>
#include <mutex>

#include "engine/model/model.hpp"

namespace convscope::app {

/// What one pass was given. Safe to read from any thread.
class FedInput {
public:
    FedInput(Tensor tensor, const Model& model);
    /// For a picture that the GPU has prepared. The host's tensor is made when it is first wanted,
    /// since the maps need not wait for it.
    FedInput(Image fitted, Preprocessing steps);

    const Tensor& tensor() const;
    /// As the network sees it. Null unless the model takes images.
    const std::shared_ptr<const Image>& picture() const { return picture_; }

private:
    std::shared_ptr<const Image> picture_;
    Preprocessing steps_;
    mutable std::mutex mutex_;
    mutable std::optional<Tensor> tensor_;
};

}  // namespace convscope::app
