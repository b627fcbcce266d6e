#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <map>
#include <span>

#include "app/core/document/live_feed.hpp"
#include "app/core/document/pass_timer.hpp"
#include "app/core/document/playlist.hpp"
#include "app/core/document/scene_loader.hpp"
#include "app/core/tasks/scheduler.hpp"
#include "engine/explain/context.hpp"
#include "engine/model/run_options.hpp"

namespace convscope::app {

struct Notice {
    std::string text;
    bool is_error = false;
    bool is_brief = false;  ///< It goes after a few seconds; otherwise when dismissed.
    std::string offer;      ///< The label of a button that calls `accept`, if there is one.
    std::function<void()> accept;
    bool is_about_settings = false;
};

/// A model with its input, edits and snapshot, and the requests to change them. Used from the
/// window's thread, which it holds up for a few milliseconds at most after construction. A request
/// that fails leaves the scene as it was and posts a notice.
class Document {
public:
    using Reply = Scheduler::Reply;
    using Clock = Scheduler::Clock;

    /// Waits for the first scene, and throws if it cannot be made.
    explicit Document(const RunOptions& launch);

    const std::shared_ptr<const Scene>& scene() const { return scene_; }
    const Playlist& playlist() const { return playlist_; }
    /// Whether the playlist is of the user's own files, and has more than one.
    bool has_own_folder() const;
    const std::optional<Notice>& notice() const { return notice_; }
    /// The built-in models, and the files that have been opened.
    const std::vector<std::string>& models() const { return models_; }
    /// Goes up with each request, and with each answer.
    int revision() const { return asked_ + answered_; }
    bool is_waiting() const { return answered_ < asked_; }
    bool is_saving() const { return saves_running_ > 0; }
    bool is_busy() const { return is_waiting() || is_saving(); }
    /// Why the last request that was answered failed; null if it did not.
    std::exception_ptr failure() const { return failure_; }

    /// Images, folders, tensors or an ONNX model, as the user dropped or chose them.
    void open(std::span<const Path> paths);
    /// Has the playlist be of these, and leaves the input as it is if that is among them.
    void use_playlist(const std::vector<Path>& sources);
    void step_input(int distance);
    void use_model(const std::string& name);
    void use_device(DeviceChoice device);
    void use_precision(Precision precision);
    /// All at once, with no edits and the model's own weights. By default the input is its first
    /// sample.
    void use_scene(const std::string& model, const ModelSettings& settings, bool is_partial,
                   const std::optional<Path>& input);
    /// Null goes back to the input file.
    void use_live(std::shared_ptr<const LiveInput> live);
    bool has_live_input() const { return wanted_.live != nullptr; }
    /// Its weights stand in for its model's own, now and whenever that model is chosen again.
    void use_trained(std::shared_ptr<const Model> trained);
    /// Every model goes back to its own weights.
    void forget_trained();
    /// Holds up the window until the last request has been answered.
    void wait() {
        while (is_waiting()) wait_for_answer();
    }
    /// A GPU answers sooner than a frame of the old scene could be shown, so the window gives it a
    /// moment. Returns whether `poll` has something to take.
    bool await_quick_answer() {
        return is_waiting() && scheduler_.mailbox().watch_until(quick_answer_due_);
    }
    /// Also reads the labels again, and whatever else lies beside the model.
    void run_again();

    /// What the user has set for this model, as last asked for.
    const ModelSettings& settings() const { return wanted_.settings; }
    const ModelSettings& shown_settings() const { return shown_.settings; }
    void use_settings(const ModelSettings& settings);
    /// Settles what the scene's prompt asks, and perhaps writes that to the card beside the model.
    void answer(const ModelSettings& choice, bool saves);
    /// These outrank what a saved view says of this model.
    void insist(const std::string& model, const ModelSettings& settings);
    /// Adds these, and nothing else, to the card beside the model.
    void save_settings(const ModelSettings& chosen);

    /// As last asked for; the scene may not have caught up.
    const Edits& edits() const { return wanted_.edits; }
    void edit(Edits edits);
    /// Adds to the edits. A weight that is given its own value again is no longer among them.
    void edit_weights(const WeightEdits& changes);

    bool has_unsaved_weights() const {
        return !edits().weights.empty() && edits().weights != saved_weights_;
    }
    /// These edits are in a file, or the user has agreed to lose them.
    void note_saved(WeightEdits weights) { saved_weights_ = std::move(weights); }
    /// `ask` is given what opens another model, to call once unsaved weights may be dropped.
    void guard_weights(std::function<void(Reply)> ask) { ask_first_ = std::move(ask); }
    /// With the weights that are on show.
    void save_model(const Path& file);

    void export_tensors(const Path& file);
    void save_picture(const Path& file, Image picture);
    /// Has the worker call `write`, and says how it went; if `file` is empty, only after a failure.
    void save(const Path& file, std::function<void()> write, Reply on_saved = nullptr);

    void post(Notice notice);
    /// Posts the error. After one of the GPU, the notice offers the CPU.
    void report(const std::exception& error) { report(error, wanted_); }
    void dismiss_notice() { notice_.reset(); }

    /// `follow` is given the scene before, as soon as that is replaced. No other reply or timer
    /// comes between.
    void on_new_scene(std::function<void(const Scene&)> follow) { follow_ = std::move(follow); }

    Scheduler& scheduler() { return scheduler_; }
    LiveFeed& live() { return live_; }
    const LiveFeed& live() const { return live_; }
    PassTimer& pass_timer() { return pass_timer_; }
    const PassTimer& pass_timer() const { return pass_timer_; }
    /// For the present model and device. Only the worker may use it, for one job at a time.
    const std::shared_ptr<ExplainContext>& explain_context();

private:
    /// How a model was last shown.
    struct Shown {
        ModelSettings settings;
        bool is_partial = false;
    };

    /// Whether `go_on` has been put off until the user has answered.
    bool asks_first(const std::string& model, Reply go_on);
    void want(std::span<const Path> paths);
    void want_model(SceneRequest& request, const std::string& name) const;
    void ask(bool is_minor = false);
    void report(const std::exception& error, SceneRequest request);
    void offer(Notice notice, std::string label, const SceneRequest& request);
    void wait_for_answer();
    void show(int ticket, const SceneRequest& request, std::shared_ptr<const Scene> scene);
    void fail(int ticket, SceneRequest request, const std::exception_ptr& error);

    SceneRequest wanted_;
    SceneRequest shown_;
    std::shared_ptr<const Scene> scene_;
    Playlist playlist_;
    std::optional<Notice> notice_;
    std::exception_ptr failure_;
    std::function<void(const Scene&)> follow_;
    std::function<void(Reply)> ask_first_;
    WeightEdits saved_weights_;
    std::vector<std::string> models_;
    std::map<std::string, Shown> earlier_;
    std::shared_ptr<const Model> trained_;  ///< The run's latest weights, whichever model is shown.
    std::map<std::string, ModelSettings> insisted_;
    std::map<std::string, ModelSettings> saved_;  ///< What was written beside each model.
    int asked_ = 0;
    int answered_ = 0;
    int last_major_ = 0;  ///< The last request that was not minor.
    int saves_running_ = 0;
    Clock::time_point quick_answer_due_;

    SceneLoader loader_;
    std::shared_ptr<ExplainContext> explain_context_;
    Scheduler scheduler_;  // After the loader, so that its worker stops first.
    Timer notice_timer_{scheduler_};
    LiveFeed live_{*this};
    PassTimer pass_timer_{*this};
};

}  // namespace convscope::app
