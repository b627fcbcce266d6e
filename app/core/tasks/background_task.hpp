#pragma once

#include <atomic>

#include "app/core/document/document.hpp"

namespace convscope::app {

/// One job at a time on the worker's background lane. Used from the window's thread.
class Errand {
public:
    struct Outcome {
        Session::Reply reply;  ///< Run on the window's thread, unless the job has been dropped.
        bool has_more = false;
    };

    explicit Errand(Session& session) : session_(session) {}
    Errand(const Errand&) = delete;
    Errand& operator=(const Errand&) = delete;
    ~Errand() { drop(); }

    /// Drops the job before. `slice` may outlive this object; only its replies may touch the
    /// window.
    void start(std::function<Outcome()> slice);
    /// The same for a slice that may be long, and asks whether it has been dropped.
    void start(std::function<Outcome(const kernels::Interrupt& is_dropped)> slice);
    void drop();

    bool is_running() const { return is_dropped_ != nullptr; }
    /// What the last job threw, if it did.
    const std::string& trouble() const { return trouble_; }

private:
    Session& session_;
    std::shared_ptr<std::atomic<bool>> is_dropped_;
    std::string trouble_;
};

}  // namespace convscope::app
