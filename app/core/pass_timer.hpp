#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/core/tasks/background_task.hpp"
#include "engine/profile/kernel_benchmark.hpp"

namespace convscope::app {

/// Measures on the worker, after the maps are on screen: more timings of the pass, the device's
/// ceilings, and the ladder of one kernel.
class Profiler {
public:
    explicit Profiler(Session& session) : session_(session) {}

    /// Follows the scene. With a step, also runs its ladder, unless that is the one on show.
    void want(std::optional<int> step);
    /// Drops all that was measured, until `want` is called again.
    void forget();
    void restart_ladder() { ladder_step_.reset(); }

    /// For the present scene; a single one until more have come.
    Samples samples() const;
    /// Null until they have been measured.
    const kernels::Ceilings* ceilings() const { return ceilings_; }
    const std::vector<VariantTiming>& timings() const { return timings_; }
    /// Why the ladder stopped, if it failed.
    const std::string& trouble() const { return variants_.trouble(); }
    bool is_running() const { return sampling_.is_running() || variants_.is_running(); }

private:
    void start_sampling(const Scene& scene);
    void start_ladder(const Scene& scene, int step);
    bool is_about(const Scene& scene) const;

    Session& session_;
    std::weak_ptr<Runner> runner_;
    std::weak_ptr<const FedInput> input_;
    Samples samples_;
    const kernels::Ceilings* ceilings_ = nullptr;
    std::optional<int> ladder_step_;
    std::vector<VariantTiming> timings_;
    Errand sampling_{session_};
    Errand variants_{session_};
};

}  // namespace convscope::app
