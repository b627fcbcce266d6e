#pragma once

#include "app/state/errand.hpp"

namespace convscope::app {

enum class Pace : std::uint8_t { Slow, Medium, Fast };

/// A run that is watched: it can start, pause and step, and goes no faster than its pace.
class PacedRun {
public:
    explicit PacedRun(Session& session) : session_(session) {}
    PacedRun(const PacedRun&) = delete;
    PacedRun& operator=(const PacedRun&) = delete;
    virtual ~PacedRun() = default;

    Pace pace = Pace::Medium;

    virtual bool has_begun() const = 0;
    bool is_running() const { return is_running_ && trouble().empty(); }
    bool is_working() const { return errand_.is_running(); }
    /// Why it stopped. It stays stopped until it is reset.
    const std::string& trouble() const { return errand_.trouble(); }

    void start();
    void pause();
    void step();
    /// Back to the beginning, paused.
    void reset();

protected:
    /// Up to `steps`, as far as they fit before `end`, and always one if any is asked for.
    struct Portion {
        int steps = 0;
        std::chrono::milliseconds time{50};
        bool is_last = false;  ///< The run pauses after it.
    };

    void halt();
    Session& session() const { return session_; }

private:
    /// Forgets the run, and makes ready for a new one.
    virtual void begin() = 0;
    /// The result is called on the worker's thread, and its reply on the window's.
    virtual std::function<Session::Reply()> work_for(Portion portion) = 0;

    void ask(int steps);
    void go_on();

    Session& session_;
    Errand errand_{session_};
    bool is_running_ = false;
    std::optional<int> steps_owed_;
    int turn_ = 0;  ///< Lets a timer see that it has been overtaken.
};

}  // namespace convscope::app
