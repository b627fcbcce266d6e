#pragma once

#include <atomic>

#include "app/core/dialogs.hpp"
#include "app/core/runs/paced_run.hpp"

namespace convscope::app {

/// The ids of edited weights, of the drawing, and of a lesson that is being made.
constexpr std::string_view kWeightsWork = "weights";
constexpr std::string_view kDrawingWork = "drawing";
constexpr std::string_view kLessonWork = "lesson";

/// Something that is in no file until the user saves it.
struct UnsavedWork {
    std::string_view id;
    std::string_view title;
    std::string_view saved_as;
    std::function<bool()> is_unsaved;
    /// A line about it. Called only while it is unsaved.
    std::function<std::string()> describe;
    /// Opens the dialog that saves it.
    std::function<void()> save;
    PacedRun* run = nullptr;  ///< Paused for as long as the question stands.
};

/// Asks before unsaved work is dropped. Whatever drops any goes through it.
class Safeguard {
public:
    Safeguard(Document& document, Dialogs& dialogs) : document_(document), dialogs_(dialogs) {}

    void watch(UnsavedWork work) { watched_.push_back(std::move(work)); }

    /// Calls `go_on` at once if none of the work with these ids is unsaved, and otherwise once it
    /// has been saved or discarded. `occasion` follows "Save before".
    void before(std::string occasion, std::vector<std::string_view> dropped,
                std::function<void()> go_on);
    void quit();
    void quit_unasked() { has_quit_ = true; }
    bool has_quit() const { return has_quit_; }
    /// From any thread: asks as `quit` does. Returns false, and does nothing, if all is saved.
    bool ask_to_quit();
    /// From any thread.
    bool is_asking() const { return is_asking_; }

    const std::string& occasion() const { return occasion_; }
    /// What would be dropped, and is still unsaved.
    std::vector<const UnsavedWork*> unsaved() const { return unsaved_among(dropped_); }
    /// Why the last try at saving failed.
    const std::string& complaint() const { return complaint_; }

    /// The answers. Closing the dialog cancels.
    void save(const UnsavedWork& work);
    void discard();

    /// Call it after every frame.
    void update();

private:
    std::vector<const UnsavedWork*> unsaved_among(const std::vector<std::string_view>& ids) const;
    void go_on();

    Document& document_;
    Dialogs& dialogs_;
    std::vector<UnsavedWork> watched_;
    std::string occasion_;
    std::vector<std::string_view> dropped_;
    std::function<void()> go_on_;
    std::string complaint_;
    std::vector<PacedRun*> paused_;
    bool is_saving_ = false;
    bool has_quit_ = false;
    std::atomic<bool> is_asking_ = false;
    std::atomic<bool> has_unsaved_ = false;
};

}  // namespace convscope::app
