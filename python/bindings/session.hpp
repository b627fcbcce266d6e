#pragma once

#include <deque>
#include <mutex>

#include <sys/types.h>

#include "engine/explain/context.hpp"
#include "engine/model/run_options.hpp"
#include "engine/runtime/runner.hpp"

namespace convscope::python {

/// A model with what runs it. The constructor and `workers` need the GIL; the work is done without.
class Session {
public:
    /// Used by one thread at a time, under its mutex.
    class Workers {
    public:
        std::mutex mutex;

        Runner& runner(const Session& session, DeviceKind device, const PlanOptions& options);
        ExplainContext& explainer(const Session& session, DeviceKind device);

    private:
        std::deque<std::pair<PlanOptions, std::unique_ptr<Runner>>> runners_;  ///< Newest first.
        std::optional<ExplainContext> explainer_;
    };

    Session(OnnxFile source, Model model, RunOptions options);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    const OnnxFile& source() const { return source_; }
    const Model& model() const { return model_; }
    const RunOptions& options() const { return options_; }

    /// Starts CUDA, if it may be used. After a fork of a process that had done so, it may not.
    DeviceKind device() const;
    /// A forked process gets its own, since another thread may have held the mutex.
    Workers& workers();

private:
    OnnxFile source_;
    Model model_;
    RunOptions options_;
    pid_t process_;
    std::unique_ptr<Workers> workers_ = std::make_unique<Workers>();
};

}  // namespace convscope::python
