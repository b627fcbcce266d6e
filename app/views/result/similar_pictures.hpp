#pragma once

#include "app/core/thumbnails.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The embeddings of the pictures about the open one, and how like it each is.
class SimilarPictures {
public:
    explicit SimilarPictures(const ViewContext& context);

    /// The chosen picture's embedding is computed even while the view is hidden.
    void update(bool is_shown);
    void draw(Frame& frame, Rect area);
    bool is_busy() const { return task_.is_running() || thumbnails_.is_loading(); }

private:
    using Embedded = std::pair<Path, Floats>;
    using Task = BackgroundTask<std::vector<Path>, Embedded>;

    std::vector<Path> neighbours() const;

    ViewContext context_;
    std::pair<std::shared_ptr<const LoadedModel>, std::vector<Ablation>> network_;
    std::map<Path, Floats> embeddings_;  ///< Empty for a file that cannot be read.
    Thumbnails thumbnails_;
    Task task_;
};

}  // namespace convscope::app
