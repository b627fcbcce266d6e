#include "python/bindings/session.hpp"

#include <algorithm>
#include <atomic>
#include <tuple>

#include <unistd.h>

#include "engine/base/errors.hpp"

namespace convscope::python {

Session::Session(OnnxFile source, Model model, RunOptions options)
    : source_(std::move(source)),
      model_(std::move(model)),
      options_(std::move(options)),
      process_(getpid()) {}

Session::~Session() {
    if (process_ != getpid()) std::ignore = workers_.release();
}

DeviceKind Session::device() const {
    static std::atomic<pid_t> started_cuda = 0;
    if (options_.device == DeviceChoice::Cpu) return DeviceKind::Cpu;
    if (started_cuda == 0) started_cuda = getpid();
    const CudaStatus* cuda = cuda_status_if_known();
    if (started_cuda == getpid() || (cuda != nullptr && !cuda->is_usable()))
        return choose_device(options_.device);
    if (options_.device == DeviceChoice::Auto) return DeviceKind::Cpu;
    throw MachineError(
        "CUDA cannot be used after a fork; start the workers with 'spawn', or give device='cpu'");
}

Session::Workers& Session::workers() {
    if (const pid_t now = getpid(); std::exchange(process_, now) != now) {
        std::ignore = workers_.release();  // Its GPU memory is the parent's.
        workers_ = std::make_unique<Workers>();
    }
    return *workers_;
}

Runner& Session::Workers::runner(const Session& session, DeviceKind device,
                                 const PlanOptions& options) {
    constexpr std::size_t kMostKept = 3;
    const auto found =
        std::ranges::find(runners_, options, [](const auto& entry) { return entry.first; });
    if (found == runners_.end()) {
        if (runners_.size() == kMostKept) runners_.pop_back();
        runners_.emplace_front(
            options, std::make_unique<Runner>(make_plan(session.model().graph, device, options)));
    } else {
        std::rotate(runners_.begin(), found, found + 1);
    }
    return *runners_.front().second;
}

ExplainContext& Session::Workers::explainer(const Session& session, DeviceKind device) {
    if (!explainer_) explainer_.emplace(session.model(), device);
    return *explainer_;
}

}  // namespace convscope::python
