#include "app/core/safeguard.hpp"

#include <algorithm>
#include <utility>

namespace convscope::app {

std::vector<const UnsavedWork*> Safeguard::unsaved_among(
    const std::vector<std::string_view>& ids) const {
    std::vector<const UnsavedWork*> found;
    for (const UnsavedWork& work : watched_) {
        if (std::ranges::count(ids, work.id) > 0 && work.is_unsaved()) found.push_back(&work);
    }
    return found;
}

void Safeguard::before(std::string occasion, std::vector<std::string_view> dropped,
                       std::function<void()> go_on) {
    if (unsaved_among(dropped).empty()) return go_on();
    // What is saved must be all there is.
    for (const UnsavedWork& work : watched_) {
        if (std::ranges::count(dropped, work.id) == 0 || !work.run || !work.run->is_running())
            continue;
        work.run->pause();
        paused_.push_back(work.run);
    }
    occasion_ = std::move(occasion);
    dropped_ = std::move(dropped);
    go_on_ = std::move(go_on);
    complaint_.clear();
    is_saving_ = false;
    is_asking_ = true;
    dialogs_.open = Dialog::Unsaved;
}

void Safeguard::quit() {
    std::vector<std::string_view> all(watched_.size());
    std::ranges::transform(watched_, all.begin(), &UnsavedWork::id);
    before("quitting", all, [this] { has_quit_ = true; });
}

bool Safeguard::ask_to_quit() {
    if (!has_unsaved_) return false;
    is_asking_ = true;
    document_.scheduler().send([this] { quit(); });
    return true;
}

void Safeguard::save(const UnsavedWork& work) {
    is_saving_ = true;
    document_.dismiss_notice();
    work.save();
}

void Safeguard::discard() {
    dialogs_.open = Dialog::None;
    go_on();
}

void Safeguard::go_on() {
    is_asking_ = false;
    paused_.clear();
    std::exchange(go_on_, nullptr)();
}

void Safeguard::update() {
    has_unsaved_ =
        std::ranges::any_of(watched_, [](const UnsavedWork& work) { return work.is_unsaved(); });
    if (!go_on_ || dialogs_.open != Dialog::None) return;
    if (!is_saving_) {
        is_asking_ = false;
        go_on_ = nullptr;
        for (PacedRun* run : std::exchange(paused_, {})) {
            if (run->can_go_on()) run->start();
        }
        return;
    }
    if (document_.is_saving()) return;
    is_saving_ = false;
    if (unsaved().empty()) return go_on();
    const Notice outcome = document_.notice().value_or(Notice{});
    complaint_ = outcome.is_error ? outcome.text : "";
    document_.dismiss_notice();
    dialogs_.open = Dialog::Unsaved;
}

}  // namespace convscope::app
