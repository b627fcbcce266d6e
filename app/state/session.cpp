#include "app/state/session.hpp"

#include <algorithm>
#include <utility>

#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"
#include "engine/image/codec.hpp"
#include "engine/model/input.hpp"

namespace convscope::app {

Session::Session(const Launch& launch)
    : wanted_{launch.model, launch.device}, models_(built_in_models()), loader_(launch.top) {
    want(launch.inputs);
    // One bad file should not keep a whole folder shut.
    std::optional<Notice> skipped;
    for (int tries_left = playlist_.size(); !scene_; --tries_left) {
        try {
            ask();
            wait_for_answer();
        } catch (const FileError& error) {
            if (tries_left <= 1 || error.file() != wanted_.input) throw;
            if (!skipped) skipped = Notice{error_line(error), true};
            wanted_.input = playlist_.step(1);
        }
    }
    if (skipped) notice_ = skipped;
}

void Session::want(std::span<const Path> paths) {
    SceneRequest request = wanted_;
    std::vector<Path> inputs;
    for (const Path& path : paths) {
        if (extension_of(path) == ".onnx") {
            request.model = path;
            request.edits = {};
        } else {
            inputs.push_back(path);
        }
    }
    std::vector<Path> files = expand_inputs(inputs);
    if (!files.empty()) request.input = files.front();
    // A single file brings its folder along only once it has loaded.
    if (files.size() > 1) playlist_ = Playlist(std::move(files));
    wanted_ = request;
}

void Session::open(std::span<const Path> paths) {
    try {
        want(paths);
        ask();
    } catch (const InputError& error) {
        post({error_line(error), true});
    }
}

void Session::step_input(int distance) {
    wanted_.input = playlist_.step(distance);
    ask();
}

void Session::use_model(const std::string& name) {
    wanted_.edits = {};
    wanted_.model = name;
    ask();
}

void Session::use_device(DeviceChoice device) {
    wanted_.device = device;
    ask();
}

void Session::edit(Edits edits) {
    if (wanted_.model != shown_.model) return;  // They were meant for the model that is leaving.
    wanted_.edits = std::move(edits);
    ask(true);
}

void Session::ask(bool reuses_passes) {
    wanted_.reuses_passes = reuses_passes;
    worker_.request([this, ticket = ++asked_, request = wanted_] {
        try {
            auto scene = std::make_shared<const Scene>(loader_.load(request));
            send([this, ticket, request, scene] { show(ticket, request, scene); });
        } catch (...) {
            send([this, ticket, error = std::current_exception()] { fail(ticket, error); });
        }
    });
}

void Session::wait_for_answer() {
    {
        std::unique_lock lock(mutex_);
        has_reply_.wait(lock, [this] { return !replies_.empty(); });
    }
    poll();
}

void Session::show(int ticket, const SceneRequest& request, std::shared_ptr<const Scene> scene) {
    const bool is_new_model = !scene_ || scene_->loaded != scene->loaded;
    answered_ = ticket;
    scene_ = std::move(scene);
    shown_ = {request.model, request.device, scene_->input, scene_->edits};
    if (ticket == asked_) {
        wanted_ = shown_;
        playlist_.follow(scene_->input);
    }
    if (std::ranges::count(models_, request.model) == 0) models_.push_back(request.model);
    notice_.reset();
    const std::string guess = scene_->model().guess_notice();
    if (is_new_model && !guess.empty()) post({guess});
}

void Session::fail(int ticket, const std::exception_ptr& error) try {
    answered_ = ticket;
    std::rethrow_exception(error);
} catch (const std::exception& cause) {
    if (!scene_) throw;
    if (ticket == asked_) wanted_ = shown_;
    post({error_line(cause), true});
}

void Session::export_tensors(const Path& file) {
    save(file, [file, snapshot = scene_->snapshot] { write_npz(file, snapshot->read_all()); });
}

void Session::save_picture(const Path& file, Image picture) {
    save(file, [file, picture = std::move(picture)] { write_png(file, picture); });
}

void Session::save(const Path& file, std::function<void()> write) {
    ++saves_running_;
    worker_.queue([this, file, write = std::move(write)] {
        Notice outcome{"Saved " + file.string()};
        try {
            write();
            outcome.expires = std::chrono::steady_clock::now() + std::chrono::seconds(5);
        } catch (const std::exception& error) {
            outcome = {error_line(error), true};
        }
        send([this, outcome] {
            --saves_running_;
            post(outcome);
        });
    });
}

void Session::send(Reply reply) {
    const std::scoped_lock lock(mutex_);
    replies_.push_back(std::move(reply));
    has_reply_.notify_one();
    if (wake_) wake_();
}

bool Session::poll() {
    std::unique_lock lock(mutex_);
    const std::vector<Reply> replies = std::exchange(replies_, {});
    lock.unlock();
    for (const Reply& reply : replies) reply();
    return !replies.empty();
}

void Session::on_result(std::function<void()> wake) {
    const std::scoped_lock lock(mutex_);
    wake_ = std::move(wake);
}

}  // namespace convscope::app
