#pragma once

#include <span>
#include <vector>

#include "engine/model/model.hpp"

namespace convscope {

struct Peak {
    float activation = 0;
    int file = -1;  ///< -1 marks a free place.
    int position = 0;
};

/// Each channel's strongest activations in the files scanned so far, for every tensor. Its size
/// depends on the model alone.
class PatchIndex {
public:
    static constexpr int kPlaces = 9;

    explicit PatchIndex(const Graph& graph);

    int files_done = 0;
    std::vector<int> unreadable;  ///< The scanned files that the next scan must try again.

    void offer(TensorId tensor, int channel, const Peak& peak);
    /// Returns the channel's peaks, strongest first.
    std::vector<Peak> best(TensorId tensor, int channel) const;

    void save(const Path& file) const;
    /// Loads a saved scan of these files, and ignores one that is missing or of a later format.
    /// Returns false if it is damaged.
    bool load(const Path& file, const Graph& graph, int file_count);

private:
    std::vector<std::size_t> first_of_tensor_;
    std::vector<Peak> peaks_;
};

/// Where a scan is cached: under the XDG cache folder, named after the model's bytes, its
/// preprocessing, and the files' paths, sizes and times.
Path patch_cache_file(const Model& model, std::span<const Path> files);

}  // namespace convscope
