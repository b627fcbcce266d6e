#pragma once

#include "app/core/tasks/background_task.hpp"
#include "engine/augmentation/sweep.hpp"

namespace convscope::app {

/// Keeps the sweep of one knob up to date.
class Sweeper {
public:
    explicit Sweeper(Session& session) : session_(session) {}

    /// Starts again if the knob, the input, the network or another edit has changed.
    void want(std::optional<DistortionKind> knob);

    const std::vector<TensorId>& layers() const { return layers_; }
    const std::vector<SweepPoint>& points() const { return points_; }
    const Errand& errand() const { return errand_; }

private:
    struct Topic {
        std::shared_ptr<const LoadedModel> loaded;
        std::shared_ptr<const FedInput> input;
        DeviceKind device;
        Distortion others;
        DistortionKind knob;
        std::optional<kernels::Square> cover;
        std::vector<Ablation> ablations;

        bool operator==(const Topic&) const = default;
    };

    void start(const Topic& topic);

    Session& session_;
    Errand errand_{session_};
    std::optional<Topic> topic_;
    std::shared_ptr<Distorter> distorter_;  ///< Used only on the worker's thread.
    std::vector<TensorId> layers_;
    std::vector<SweepPoint> points_;
};

}  // namespace convscope::app
