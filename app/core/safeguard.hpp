#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace convscope::app {

class PacedRun;
class Workspace;

/// What is in no file until the user saves it.
enum class Stake : std::uint8_t { Training, Evolution, Drawing };

/// Asks before unsaved work is dropped. Whatever drops any goes through it.
class Safeguard {
public:
    explicit Safeguard(Workspace& workspace) : workspace_(workspace) {}

    /// Calls `go_on` at once if none of `dropped` is unsaved, and otherwise once it has been saved
    /// or discarded. `occasion` follows "Save before".
    void before(std::string occasion, std::vector<Stake> dropped, std::function<void()> go_on);
    void quit();
    /// From any thread: asks as `quit` does. Returns false, and does nothing, if all is saved.
    bool ask_to_quit();
    /// From any thread.
    bool is_asking() const { return is_asking_; }

    const std::string& occasion() const { return occasion_; }
    /// What would be dropped, and is still unsaved.
    std::vector<Stake> at_stake() const { return unsaved_among(dropped_); }
    /// Why the last try at saving failed.
    const std::string& complaint() const { return complaint_; }

    /// The answers. Closing the dialog cancels.
    void save(Stake stake);
    void discard();

    /// Call it after every frame.
    void follow();

private:
    bool is_unsaved(Stake stake) const;
    std::vector<Stake> unsaved_among(std::vector<Stake> some) const;
    void go_on();

    Workspace& workspace_;
    std::string occasion_;
    std::vector<Stake> dropped_;
    std::function<void()> go_on_;
    std::string complaint_;
    std::vector<PacedRun*> paused_;  ///< For as long as the question stands.
    bool is_saving_ = false;
    std::atomic<bool> is_asking_ = false;
    std::atomic<bool> has_unsaved_ = false;
};

}  // namespace convscope::app
