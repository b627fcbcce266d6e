#pragma once

#include "app/core/document/document.hpp"
#include "engine/augmentation/sweep.hpp"

namespace convscope::app {

/// Keeps the sweep of one kind of distortion up to date.
class Sweeper {
public:
    explicit Sweeper(Document& document) : document_(document), task_(document.scheduler()) {}

    /// Follows the scene. Without a kind it sweeps nothing.
    void update(std::optional<DistortionKind> kind);

    const std::vector<TensorId>& layers() const { return task_.result().layers; }
    const std::vector<SweepPoint>& points() const { return task_.result().points; }
    const std::string& error() const { return task_.error(); }
    bool is_running() const { return task_.is_running(); }

private:
    struct Key {
        std::shared_ptr<const LoadedModel> loaded;
        std::shared_ptr<const FedInput> input;
        DeviceKind device;
        Distortion others;
        DistortionKind kind;
        std::optional<kernels::Square> cover;
        std::vector<Ablation> ablations;

        bool operator==(const Key&) const = default;
    };
    struct Result {
        std::vector<TensorId> layers;
        std::vector<SweepPoint> points;
    };
    using Task = BackgroundTask<Key, Result>;

    Task::Slice slices_for(const Key& key) const;

    Document& document_;
    Task task_;
    std::shared_ptr<Distorter> distorter_;  ///< Used only on the worker's thread.
};

}  // namespace convscope::app
