#include "app/shell/application.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "app/shell/view_figure.hpp"
#include "engine/base/text.hpp"

namespace convscope::app {
namespace {

using namespace std::chrono_literals;

// A click shows in the frame after it, and a menu or tooltip needs one more to find its size.
constexpr int kFramesToSettle = 3;
constexpr auto kDialogFade = 250ms;

double seconds(std::chrono::steady_clock::duration duration) {
    return std::chrono::duration<double>(duration).count();
}

/// The whole pixels of `image` that lie in `rect`.
Image part_of(const Image& image, const Rect& rect) {
    const auto within = [](float place, int size) {
        return std::clamp(static_cast<int>(std::lround(place)), 0, size);
    };
    const int left = within(rect.left, image.width - 1);
    const int top = within(rect.top, image.height - 1);
    Image part =
        Image::black(std::max(within(rect.right(), image.width) - left, 1),
                     std::max(within(rect.bottom(), image.height) - top, 1), image.channels);
    for (int y = 0; y < part.height; ++y)
        std::copy_n(image.at(left, top + y), part.width * part.channels, part.at(0, y));
    return part;
}

}  // namespace

Application::Application(Workspace& workspace, Host& host, bool allows_interop)
    : workspace_(workspace),
      host_(host),
      imgui_(host),
      atlas_(allows_interop),
      maps_(workspace.context(), atlas_) {
    // In a low window the table would leave too little room for the maps.
    constexpr float kLowestWithTable = 860;
    if (host_.pixels().height < kLowestWithTable * host_.scale())
        workspace_.settings.show_kernel_table = false;
    workspace_.document.scheduler().mailbox().on_arrival([&host] { host.wake(); });
}

Application::~Application() {
    workspace_.document.scheduler().mailbox().on_arrival(nullptr);
}

void Application::show() {
    build_frame({}, false);
    host_.show();
    frames_owed_ = kFramesToSettle;
    step(0);
}

void Application::run(Preferences& preferences, const std::function<void()>& between_steps) {
    while (!workspace_.safeguard.has_quit()) {
        try {
            preferences.remember(workspace_.settings);
        } catch (const FileError& error) {
            workspace_.document.report(error);
        }
        if (between_steps) between_steps();
        if (!workspace_.safeguard.has_quit()) step(std::nullopt);
    }
}

void Application::invalidate() {
    frames_owed_ = kFramesToSettle;
}

std::optional<double> Application::seconds_to_sleep(std::optional<double> longest_wait) const {
    if (frames_owed_ > 0 || Clock::now() < animate_until_) return 0;
    const std::optional<Clock::time_point> timer = workspace_.document.scheduler().next_timer();
    if (!timer) return longest_wait;
    return std::min(seconds(*timer - Clock::now()), longest_wait.value_or(DBL_MAX));
}

/// As large as the layout allows, when presenting.
void Application::choose_scale() {
    constexpr float kLargestGrowth = 1.8F;
    // Loading the fonts at every pixel of a drag would stutter.
    constexpr float kNotch = 1.0F / 16;
    const float room =
        std::min(pixels_.width / Layout::kLeastSize.x, pixels_.height / Layout::kLeastSize.y);
    const float usual = host_.scale();
    imgui_.use_scale(
        workspace_.settings.is_presenting
            ? std::clamp(std::floor(room / kNotch) * kNotch, usual, kLargestGrowth * usual)
            : usual);
}

void Application::take_results() {
    if (!workspace_.poll()) return;
    // Results that stream in need no second look.
    frames_owed_ = std::max(frames_owed_, workspace_.is_streaming() ? 1 : kFramesToSettle);
}

/// Runs the commands of those that are not for a field or a dialog.
FrameKeys Application::take_keys() {
    if (imgui_.has_queued_input()) keys_.pause();
    // Input that was kept back is as new to this frame as input that has just come.
    if (keys_.has_keys() || imgui_.has_queued_input()) polls_owed_ = frames_owed_ = kFramesToSettle;
    const bool was_in_dialog = workspace_.dialogs.open != Dialog::None;
    FrameKeys keys = keys_.take(memory_.is_typing, [this](const std::string& key) {
        if (workspace_.dialogs.open != Dialog::None) return false;
        workspace_.press(key);
        return workspace_.dialogs.open != Dialog::None;
    });
    if (!memory_.is_typing && !was_in_dialog) return {std::move(keys.names)};
    return keys;
}

bool Application::step(std::optional<double> longest_wait) {
    const WindowEvents events = host_.take_events(seconds_to_sleep(longest_wait));
    keys_.add(events.inputs);
    imgui_.add_presses(events.inputs);
    if (events.any) polls_owed_ = frames_owed_ = kFramesToSettle;
    take_results();
    if (frames_owed_ == 0 && Clock::now() >= animate_until_) return false;

    const Clock::time_point start = Clock::now();
    if (!events.dropped.empty() && !workspace_.safeguard.is_asking())
        workspace_.open(events.dropped);
    if (events.asks_to_close) workspace_.safeguard.quit();
    const FrameKeys keys = take_keys();
    if (workspace_.document.await_quick_answer()) take_results();
    frames_owed_ = std::max(frames_owed_ - 1, 0);
    build_frame(keys, true);
    render();
    host_.present();
    follow_export();
    workspace_.update_background_work();
    host_.set_full_screen(workspace_.settings.is_presenting);
    frame_seconds_ = seconds(Clock::now() - start);

    if (std::exchange(dialog_, workspace_.dialogs.open) != workspace_.dialogs.open)
        animate_until_ = Clock::now() + kDialogFade;
    if (const auto file = std::exchange(workspace_.picture_to_save, std::nullopt)) save_view(*file);
    if (const auto clipping = std::exchange(copied_, std::nullopt)) copy(*clipping);
    return true;
}

void Application::show_maps() try {
    atlas_.show(workspace_.scene().snapshot, workspace_.selection.depth);
} catch (...) {
    report(std::current_exception());
}

void Application::build_frame(const FrameKeys& keys, bool with_cursor) {
    const Scene& scene = workspace_.scene();
    host_.set_title(printable(
        fmt::format("{} – {} – convscope", scene.input_name(), scene.model().card.title)));
    show_maps();

    const bool asks_window =
        polls_owed_ > 0 || imgui_.has_queued_input() || Clock::now() < animate_until_;
    if (with_cursor) polls_owed_ = std::max(polls_owed_ - 1, 0);
    if (asks_window) pixels_ = host_.pixels();
    lay_out(keys, with_cursor, asks_window);
    // A frame that met new characters is made again with their glyphs, and is never seen without.
    if (imgui_.fonts().lacks_glyphs()) {
        lay_out({}, with_cursor, false);
        frames_owed_ = std::max(frames_owed_, 1);
    }
}

void Application::lay_out(const FrameKeys& keys, bool with_cursor, bool asks_window) {
    const Colours& colours = Colours::of(workspace_.settings.theme);
    landmarks_.clear();
    maps_.begin_frame();
    choose_scale();
    apply_style(colours, imgui_.scale());
    imgui_.begin_frame(keys, with_cursor, asks_window);
    Ui ui({imgui_.fonts(), colours, imgui_.scale()}, landmarks_, keys.names, memory_);
    Frame frame{
        workspace_.context(), workspace_.scene(), *workspace_.shown().type, ui, maps_, textures_};
    layout_.draw(frame, atlas_, frame_seconds_);
    ui.finish();
    ImGui::Render();
    if (std::ranges::any_of(memory_.numbers,
                            [](const auto& field) { return field.second.frames_to_focus > 0; }))
        frames_owed_ = std::max(frames_owed_, 1);
    if (ui.fault()) report(ui.fault());
    if (ui.copied()) {
        copied_ = ui.copied();
    } else if (ui.wants_copy() && workspace_.dialogs.open == Dialog::None) {
        workspace_.document.post(
            {.text = "To copy a value, a row or a picture, point at it and press Ctrl+C.",
             .is_brief = true});
    }
}

/// Once for each scene, since every frame of it would fail alike.
void Application::report(const std::exception_ptr& fault) try {
    if (faulty_.lock() == workspace_.document.scene()) return;
    faulty_ = workspace_.document.scene();
    std::rethrow_exception(fault);
} catch (const std::exception& error) {
    workspace_.document.report(error);
    frames_owed_ = kFramesToSettle;
}

void Application::render() const {
    ImGuiHost::clear(pixels_, Colours::of(workspace_.settings.theme).ground);
    atlas_.start_gpu();
    ImGuiHost::render();
}

void Application::finish_work() {
    workspace_.update_background_work();
    workspace_.poll();
    while (workspace_.is_busy() ||
           (workspace_.document.live().video() && !workspace_.scene().live)) {
        host_.take_events(0.1);
        workspace_.poll();
        // A video never comes to rest, so its first frame must do.
        if (workspace_.document.has_live_input()) workspace_.document.live().freeze(true);
        workspace_.update_background_work();
    }
    if (workspace_.document.live().failure())
        std::rethrow_exception(workspace_.document.live().failure());
}

Application::Latency Application::time_new_image(const Image& decoded) {
    const auto input = std::make_shared<const LiveInput>(workspace_.scene().input_name(), decoded);
    polls_owed_ = 0;
    const Clock::time_point start = Clock::now();
    workspace_.document.use_live(input);
    workspace_.wait();
    const Clock::time_point computed = Clock::now();
    if (workspace_.shown().type->explains) {
        workspace_.update_background_work();
        for (; workspace_.shown().view->is_busy(); workspace_.poll()) host_.take_events(0.1);
    }
    build_frame({}, false);
    render();
    glFinish();
    const Clock::time_point drawn = Clock::now();
    host_.present();
    return {1e6 * seconds(computed - start), 1e6 * seconds(drawn - start)};
}

Image Application::capture() {
    for (int i = 0; i < kFramesToSettle; ++i) build_frame({}, false);
    return render_to_image(pixels_.width, pixels_.height, [this] { render(); });
}

Image Application::finished_picture() {
    finish_work();
    // Only a frame tells which thumbnails are in sight.
    capture();
    finish_work();
    return capture();
}

std::optional<FigureExport::Write> Application::advance_export() {
    return workspace_.figure_export.advance([this](const FigureStyle& style, bool is_kept) {
        show_maps();
        imgui_.use_scale(imgui_.scale());  // For the glyphs that the pass before has met.
        return draw_view_figure(workspace_, {imgui_.fonts(), imgui_.scale(), maps_, textures_},
                                style, is_kept);
    });
}

void Application::follow_export() try {
    FigureExport& job = workspace_.figure_export;
    if (!job.is_running()) return;
    if (workspace_.dialogs.open != Dialog::Exporting) return job.cancel();
    if (const std::optional<FigureExport::Write> write = advance_export())
        workspace_.document.save(job.file(), *write);
    if (!job.is_running() || !job.is_waiting()) frames_owed_ = kFramesToSettle;
} catch (const std::exception& error) {
    workspace_.document.report(error);
    frames_owed_ = kFramesToSettle;
}

void Application::write_figure(FigureRequest request) {
    build_frame({}, false);  // ImGui builds its fonts for the first frame.
    if (workspace_.document.live().video()) finish_work();
    workspace_.figure_export.start(std::move(request));
    for (;; workspace_.poll()) {
        if (const std::optional<FigureExport::Write> write = advance_export()) return (*write)();
        if (workspace_.figure_export.is_waiting()) host_.take_events(0.1);
    }
}

void Application::save_view(const Path& file) try {
    workspace_.document.dismiss_notice();
    workspace_.document.save_picture(file, capture());
} catch (const MachineError& error) {
    workspace_.document.report(error);
}

void Application::copy(const Clipping& clipping) try {
    frames_owed_ = kFramesToSettle;
    if (clipping.picture) {
        workspace_.document.dismiss_notice();
        host_.copy_picture(part_of(capture(), *clipping.picture));
    } else {
        host_.copy_text(clipping.text);
    }
    constexpr std::size_t kLongestQuoted = 40;
    const bool quotes = !clipping.picture && clipping.text.size() <= kLongestQuoted &&
                        clipping.text.find_first_of("\t\n") == std::string::npos;
    workspace_.document.post(
        {.text = quotes ? "Copied " + printable(clipping.text) : "Copied the " + clipping.what,
         .is_brief = true});
} catch (const InputError& error) {
    workspace_.document.report(error);
} catch (const MachineError& error) {
    workspace_.document.report(error);
}

}  // namespace convscope::app
