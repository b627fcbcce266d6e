#pragma once

#include <stop_token>

#include "app/core/document/document.hpp"

namespace convscope::app {

enum class Pace : std::uint8_t { Slow, Medium, Fast };

/// A run that is watched: it can start, pause and step, and goes no faster than its pace.
class PacedRun {
public:
    explicit PacedRun(Document& document);
    PacedRun(const PacedRun&) = delete;
    PacedRun& operator=(const PacedRun&) = delete;
    virtual ~PacedRun() = default;

    Pace pace = Pace::Medium;

    virtual bool has_begun() const = 0;
    /// Whether there is progress that is in no file.
    virtual bool is_unsaved() const = 0;
    /// Otherwise starting and stepping reset it first.
    bool can_go_on() const { return has_begun() && error().empty(); }
    bool is_running() const { return is_running_ && error().empty(); }
    bool is_working() const { return task_.is_running(); }
    /// Why it stopped. It stays stopped until it is reset.
    const std::string& error() const { return task_.error(); }

    void start();
    void pause();
    void step() { step_by(1); }
    /// As many as fit in 50 ms for each, and then pauses.
    void step_by(int count);
    /// Back to the beginning, paused.
    void reset();

protected:
    /// Up to `steps`, as far as they fit before `end`, and always one if any is asked for.
    struct Portion {
        int steps = 0;
        std::chrono::milliseconds time{50};
        bool is_last = false;   ///< The run pauses after it.
        std::stop_token pause;  ///< Once it is asked for, a step that is under way may be left.
    };
    /// Called on the worker's thread until it gives a reply, which is called on the window's.
    using Work = std::function<Document::Reply(const kernels::Interrupt& is_dropped)>;

    void halt();
    Document& document() const { return document_; }

private:
    /// Forgets the run, and makes ready for a new one.
    virtual void begin() = 0;
    virtual Work work_for(Portion portion) = 0;

    void ask(int steps);
    void go_on();

    Document& document_;
    /// Keyed by the number of the portion.
    BackgroundTask<int, Document::Reply> task_{document_.scheduler()};
    int portions_ = 0;
    Timer rest_{document_.scheduler()};
    std::stop_source pause_;
    bool is_running_ = false;
    std::optional<int> steps_owed_;
};

}  // namespace convscope::app
