#pragma once

#include "app/core/document/document.hpp"
#include "engine/profile/kernel_benchmark.hpp"

namespace convscope::app {

/// Measures the device's ceilings, and then each variant of one kernel.
class VariantProfile {
public:
    explicit VariantProfile(Document& document) : document_(document), task_(document.scheduler()) {
        task_.on_news = [this] {
            ceilings_[std::get<0>(task_.key().value())->plan().device] = task_.result().ceilings;
        };
    }

    /// Follows the scene, and the step of its plan. Without one it measures nothing.
    void update(std::optional<int> step);
    void restart() { task_.reset(); }

    /// Null until they have been measured.
    const kernels::Ceilings* ceilings() const;
    const std::vector<VariantTiming>& timings() const { return task_.result().timings; }
    const std::string& error() const { return task_.error(); }
    bool is_running() const { return task_.is_running(); }

private:
    using Key = std::tuple<std::shared_ptr<Runner>, std::shared_ptr<const FedInput>, int>;
    struct Result {
        const kernels::Ceilings* ceilings = nullptr;
        std::vector<VariantTiming> timings;
    };
    using Task = BackgroundTask<Key, Result>;

    Document& document_;
    Task task_;
    std::map<DeviceKind, const kernels::Ceilings*> ceilings_;
};

}  // namespace convscope::app
