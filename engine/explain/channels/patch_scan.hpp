#pragma once

#include <chrono>
#include <optional>

#include "engine/explain/channels/patch_index.hpp"
#include "engine/explain/context.hpp"
#include "engine/graph/receptive_field.hpp"

namespace convscope {

/// Scans photos for the top activations of every channel of every layer, and caches them.
class PatchScan {
public:
    /// `photos` are files and folders; by default the samples. Of the tensor `negated`, the least
    /// values are wanted. The context must outlive this.
    PatchScan(ExplainContext& context, const std::vector<Path>& photos, bool uses_cache,
              std::optional<TensorId> negated = std::nullopt);
    PatchScan(const PatchScan&) = delete;
    PatchScan& operator=(const PatchScan&) = delete;
    ~PatchScan() { save(); }

    /// Scans a batch, unless none is left. Throws an InputError at the end if no photo was read.
    bool advance();
    /// Forgets what came from the cache.
    void start_again();

    const PatchIndex& index() const { return index_; }
    const Path& file(int number) const { return files_[number]; }
    int file_count() const { return static_cast<int>(files_.size()); }
    int scanned() const { return scanned_; }
    bool is_from_cache() const { return is_from_cache_; }
    /// Each unreadable file, and why.
    const std::vector<std::string>& skipped() const { return skipped_; }
    const std::string& cache_trouble() const { return cache_trouble_; }

private:
    using Clock = std::chrono::steady_clock;
    struct Photo {
        int item = 0;  ///< Its place in the batch.
        int file = 0;
    };

    GradientPass& pass();
    std::vector<int> next_batch();
    void scan(std::span<const int> batch);
    void offer_all(GradientPass& pass, int items, std::span<const Photo> readable);
    float floor_of(TensorId tensor) const;
    void offer_units(const GradientPass& pass, TensorId tensor, std::span<const Photo> readable);
    void offer_peaks(GradientPass& pass, TensorId tensor, int items,
                     std::span<const Photo> readable);
    void save() noexcept;

    ExplainContext& context_;
    std::vector<Path> files_;
    Path cache_;
    PatchIndex index_;
    std::optional<TensorId> negated_;
    Floats inputs_;
    std::vector<int> to_retry_;
    int scanned_ = 0;
    std::vector<std::string> skipped_;
    std::string cache_trouble_;
    bool is_from_cache_ = false;
    bool has_news_ = false;
    Clock::time_point saved_at_ = Clock::now();
};

/// Trims a deep layer's receptive field to its centre, since the rim has little effect.
Field centre_of_field(const Graph& graph, TensorId tensor, const Field& field);

}  // namespace convscope
