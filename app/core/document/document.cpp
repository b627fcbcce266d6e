#include "app/core/document/document.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"
#include "engine/data/inputs.hpp"
#include "engine/image/codecs/codec.hpp"
#include "engine/model/card/card.hpp"
#include "engine/model/hub/catalogue.hpp"
#include "engine/model/input.hpp"
#include "engine/model/saving.hpp"
#include "engine/onnx/builder/unsupported.hpp"
#include "engine/verify/reference.hpp"
#include "kernels/cuda/runtime/error.hpp"

namespace convscope::app {

using kernels::cuda::CudaError;

Document::Document(const RunOptions& launch)
    : wanted_{launch.model, launch.device}, models_(built_in_models()), loader_(launch.top) {
    scheduler_.on_gpu_fault = [this](const std::exception& fault) { report(fault); };
    want(launch.inputs);
    wanted_.settings = launch.settings;
    wanted_.card = launch.card;
    wanted_.is_partial = launch.is_partial;
    wanted_.precision = launch.precision;
    for (const HubModel& listed : hub_models()) {
        if (listed.is_downloaded()) models_.push_back(listed.name);
    }
    // One bad file should not keep a whole folder shut.
    std::optional<Notice> setback;
    for (int tries_left = playlist_.size(); !scene_; --tries_left) {
        try {
            ask();
            wait_for_answer();
        } catch (const FileError& error) {
            if (tries_left <= 1 || error.file() != wanted_.input) throw;
            if (!setback) setback = Notice{error_line(error), true};
            wanted_.input = playlist_.step(1);
        } catch (const CudaError& error) {
            if (wanted_.device != DeviceChoice::Auto) throw;
            setback = Notice{error_line(error) + ". The CPU is used instead.", true};
            wanted_.device = DeviceChoice::Cpu;
        }
    }
    if (setback) notice_ = setback;
}

void Document::want_model(SceneRequest& request, const std::string& name) const {
    const auto earlier = earlier_.find(name);
    if (request.model != name) request.edits.weights.clear();
    request.model = name;
    request.is_arriving = true;
    request.insists_on_input = false;
    request.trained = trained_ && trained_->name == name ? trained_ : nullptr;
    request.settings = earlier == earlier_.end() ? ModelSettings{} : earlier->second.settings;
    request.is_partial = earlier != earlier_.end() && earlier->second.is_partial;
}

void Document::want(std::span<const Path> paths) {
    SceneRequest request = wanted_;
    std::vector<Path> inputs;
    for (const Path& path : paths) {
        if (extension_of(path) == ".onnx") {
            want_model(request, path);
        } else {
            inputs.push_back(path);
        }
    }
    std::vector<Path> files = expand_inputs(inputs);
    if (!files.empty()) {
        request.input = files.front();
        request.live.reset();
    }
    // A single file brings its folder along only once it has loaded.
    if (files.size() > 1) playlist_ = Playlist(std::move(files), inputs);
    wanted_ = request;
}

bool Document::asks_first(const std::string& model, Reply go_on) {
    if (!has_unsaved_weights() || model == wanted_.model) return false;
    ask_first_([this, go_on = std::move(go_on)] {
        note_saved(edits().weights);
        go_on();
    });
    return true;
}

void Document::open(std::span<const Path> paths) {
    const auto model = std::ranges::find(paths, ".onnx", extension_of);
    if (model != paths.end() &&
        asks_first(*model, [this, all = std::vector(paths.begin(), paths.end())] { open(all); }))
        return;
    try {
        want(paths);
        ask();
    } catch (const InputError& error) {
        report(error);
    }
}

void Document::use_playlist(const std::vector<Path>& sources) {
    if (sources == playlist_.sources() || sources.empty()) return;
    const std::vector<Path> files = expand_inputs(sources);
    const auto is_input = [this](const Path& file) {
        const auto whole = [](const Path& path) {
            return std::filesystem::absolute(path).lexically_normal();
        };
        return file.filename() == scene_->input.filename() && whole(file) == whole(scene_->input);
    };
    const auto same = std::ranges::find_if(files, is_input);
    playlist_ = Playlist(files, sources);
    wanted_.input = same == files.end() ? files.front() : *same;
    ask();
}

bool Document::has_own_folder() const {
    const std::vector<Sample>& samples = scene_->as_stored->samples;
    return playlist_.size() > 1 &&
           std::ranges::count(samples, playlist_.files().front(), &Sample::file) == 0;
}

void Document::step_input(int distance) {
    wanted_.input = playlist_.step(distance);
    wanted_.live.reset();
    ask();
}

void Document::use_model(const std::string& name) {
    if (asks_first(name, [this, name] { use_model(name); })) return;
    want_model(wanted_, name);
    ask();
}

void Document::use_settings(const ModelSettings& settings) {
    if (wanted_.model != shown_.model || settings == wanted_.settings) return;
    wanted_.settings = settings;
    ask();
}

void Document::answer(const ModelSettings& choice, bool saves) {
    insist(shown_.model, choice);
    use_settings(choice.over(wanted_.settings));
    if (saves) save_settings(choice);
}

void Document::insist(const std::string& model, const ModelSettings& settings) {
    insisted_[model] = settings.over(insisted_[model]);
}

void Document::save_settings(const ModelSettings& chosen) {
    const std::shared_ptr<const LoadedModel> loaded = scene_->as_stored;
    const ModelSettings& earlier = saved_[loaded->model.name];
    // Since those were saved, someone else may have written others.
    const ModelSettings fresh = chosen == earlier ? chosen : chosen.since(earlier);
    save(
        card_file_of(loaded->model.file),
        [loaded, fresh, earlier] { save_choices(loaded->model, fresh, earlier); },
        [this, loaded, all = chosen.over(earlier)] { saved_[loaded->model.name] = all; });
}

void Document::use_device(DeviceChoice device) {
    wanted_.device = device;
    ask();
}

void Document::use_precision(Precision precision) {
    wanted_.precision = precision;
    ask();
}

void Document::use_scene(const std::string& model, const ModelSettings& settings, bool is_partial,
                         const std::optional<Path>& input) {
    wanted_.model = model;
    wanted_.input = input;
    wanted_.insists_on_input = true;
    wanted_.is_arriving = false;
    wanted_.edits = {};
    wanted_.settings = insisted_[model].over(settings);
    wanted_.is_partial = is_partial;
    wanted_.trained.reset();
    ask();
}

void Document::use_live(std::shared_ptr<const LiveInput> live) {
    if (live == wanted_.live) return;
    wanted_.live = std::move(live);
    ask(true);
}

void Document::use_trained(std::shared_ptr<const Model> trained) {
    trained_ = trained;
    if (trained->name != wanted_.model || trained == wanted_.trained) return;
    wanted_.trained = std::move(trained);
    ask(true);
}

void Document::forget_trained() {
    trained_.reset();
    shown_.trained.reset();
    if (std::exchange(wanted_.trained, nullptr)) ask(true);
}

void Document::run_again() {
    ++wanted_.rereadings;
    ask();
}

void Document::edit(Edits edits) {
    if (wanted_.model != shown_.model) return;  // They were meant for the model that is leaving.
    wanted_.edits = std::move(edits);
    ask(true);
}

void Document::edit_weights(const WeightEdits& changes) {
    Edits edits = wanted_.edits;
    std::optional<Filters> filters;
    for (const auto& [weight, value] : changes) {
        if (!filters || filters->layer() != weight.layer)
            filters = Filters::of(*scene_->unedited->model.graph, weight.layer);
        edits.weights[weight] = value;
        if (filters.value().value(weight) == value) edits.weights.erase(weight);
    }
    if (edits != wanted_.edits) edit(std::move(edits));
}

void Document::ask(bool is_minor) {
    // This may replace a request that has not begun, and must then do its work too.
    wanted_.is_minor = is_minor && answered_ >= last_major_;
    if (!wanted_.is_minor) last_major_ = asked_ + 1;
    constexpr std::chrono::milliseconds kQuickAnswer{4};
    if (scene_ && scene_->device() == DeviceKind::Cuda)
        quick_answer_due_ = Clock::now() + kQuickAnswer;
    scheduler_.worker().request([this, ticket = ++asked_, request = wanted_] {
        try {
            auto scene = std::make_shared<const Scene>(loader_.load(request));
            scheduler_.send([this, ticket, request, scene] { show(ticket, request, scene); });
        } catch (...) {
            scheduler_.send([this, ticket, request, error = std::current_exception()] {
                fail(ticket, request, error);
            });
        }
    });
}

void Document::wait_for_answer() {
    if (!await_quick_answer()) scheduler_.mailbox().wait();
    scheduler_.poll();
}

void Document::show(int ticket, const SceneRequest& request, std::shared_ptr<const Scene> scene) {
    const std::shared_ptr<const Scene> before = std::exchange(scene_, std::move(scene));
    const bool is_new_model = !before || before->as_stored != scene_->as_stored;
    if (before && (before->loaded != scene_->loaded || before->device() != scene_->device()))
        explain_context_.reset();
    answered_ = ticket;
    failure_ = nullptr;
    shown_ = request;
    shown_.is_arriving = false;
    shown_.settings = scene_->settings;
    shown_.input = scene_->input;
    shown_.edits = scene_->edits;
    shown_.live = scene_->live;
    if (!trained_) shown_.trained.reset();
    earlier_[request.model] = {shown_.settings, request.is_partial};
    if (wanted_.is_arriving && wanted_.model == shown_.model) {
        wanted_.is_arriving = false;
        wanted_.settings = shown_.settings;
        wanted_.edits = shown_.edits;
    }
    if (ticket == asked_) {
        wanted_ = shown_;
        playlist_.follow(scene_->input);
    }
    if (std::ranges::count(models_, request.model) == 0) models_.push_back(request.model);
    if (!request.is_minor) notice_.reset();
    if (follow_) follow_(*before);
    const std::vector<std::string> warnings = scene_->model().warnings();
    if (scene_->has_inherited) {
        post({.text = fmt::format(
                  "This is the same network as {}, so its preprocessing and labels are kept.",
                  before->model().file.filename().native()),
              .is_brief = true,
              .is_about_settings = true});
    }
    if (!is_new_model || warnings.empty()) return;
    post({.text = fmt::format("{}.", fmt::join(warnings, ". ")), .is_about_settings = true});
}

void Document::post(Notice notice) {
    notice_timer_.cancel();
    if (notice.is_brief) notice_timer_.start(std::chrono::seconds(5), [this] { notice_.reset(); });
    notice_ = std::move(notice);
}

const std::shared_ptr<ExplainContext>& Document::explain_context() {
    if (!explain_context_)
        explain_context_ = std::make_shared<ExplainContext>(scene_->model(), scene_->device());
    return explain_context_;
}

void Document::fail(int ticket, SceneRequest request, const std::exception_ptr& error) try {
    answered_ = ticket;
    failure_ = error;
    std::rethrow_exception(error);
} catch (const std::exception& cause) {
    if (!scene_) throw;
    if (ticket == asked_) wanted_ = shown_;
    const auto* refusal = dynamic_cast<const UnsupportedModel*>(&cause);
    if (refusal == nullptr || refusal->usable_layers() == 0)
        return report(cause, std::move(request));
    request.is_partial = true;
    offer({error_line(cause), true},
          fmt::format("Show the {} layers before", refusal->usable_layers()), request);
}

void Document::offer(Notice notice, std::string label, const SceneRequest& request) {
    notice.offer = std::move(label);
    notice.accept = [this, request] {
        wanted_ = request;
        ask();
    };
    post(std::move(notice));
}

void Document::report(const std::exception& error, SceneRequest request) {
    if (!dynamic_cast<const CudaError*>(&error)) return post({error_line(error), true});
    request.device = DeviceChoice::Cpu;
    offer({error_line(error), true}, "Go on with the CPU", request);
}

void Document::save_model(const Path& file) {
    Model model = scene_->model();
    constexpr std::string_view kEdited = " (edited)";
    if (!scene_->edits.weights.empty() && !model.card.title.ends_with(kEdited))
        model.card.title += kEdited;
    save(
        file, [file, model] { convscope::save_model(model, file); },
        [this, weights = scene_->edits.weights] { note_saved(weights); });
}

void Document::export_tensors(const Path& file) {
    save(file, [file, scene = scene_] { write_reference(file, scene->model(), *scene->snapshot); });
}

void Document::save_picture(const Path& file, Image picture) {
    save(file, [file, picture = std::move(picture)] { write_png(file, picture); });
}

void Document::save(const Path& file, std::function<void()> write, Reply on_saved) {
    ++saves_running_;
    scheduler_.worker().queue(
        [this, file, write = std::move(write), on_saved = std::move(on_saved)] {
            Notice outcome{"Saved " + file.string()};
            try {
                write();
                outcome.is_brief = true;
            } catch (const std::exception& error) {
                outcome = {error_line(error), true};
            }
            scheduler_.send([this, file, outcome, on_saved] {
                --saves_running_;
                if (on_saved && !outcome.is_error) on_saved();
                if (outcome.is_error || !file.empty()) post(outcome);
            });
        });
}

}  // namespace convscope::app
