#include "app/core/safeguard.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "app/shell/workspace.hpp"

namespace convscope::app {
namespace {

constexpr auto kAllStakes = {Stake::Training, Stake::Evolution, Stake::Drawing};
// In Stake's order.
constexpr std::array kSavingDialogs{Dialog::SaveTrained, Dialog::SaveIndividual,
                                    Dialog::SaveDrawing};

}  // namespace

bool Safeguard::is_unsaved(Stake stake) const {
    switch (stake) {
        case Stake::Training: return workspace_.training.is_unsaved();
        case Stake::Evolution: return workspace_.evolution.is_unsaved();
        case Stake::Drawing: break;
    }
    return workspace_.document.live().has_unsaved_drawing();
}

std::vector<Stake> Safeguard::unsaved_among(std::vector<Stake> some) const {
    std::erase_if(some, [this](Stake stake) { return !is_unsaved(stake); });
    return some;
}

void Safeguard::before(std::string occasion, std::vector<Stake> dropped,
                       std::function<void()> go_on) {
    if (unsaved_among(dropped).empty()) return go_on();
    // What is saved must be all there is.
    const auto pause = [&](Stake stake, PacedRun& run) {
        if (std::ranges::count(dropped, stake) == 0 || !run.is_running()) return;
        run.pause();
        paused_.push_back(&run);
    };
    pause(Stake::Training, workspace_.training);
    pause(Stake::Evolution, workspace_.evolution);
    occasion_ = std::move(occasion);
    dropped_ = std::move(dropped);
    go_on_ = std::move(go_on);
    complaint_.clear();
    is_saving_ = false;
    is_asking_ = true;
    workspace_.dialog = Dialog::Unsaved;
}

void Safeguard::quit() {
    before("quitting", kAllStakes, [this] { workspace_.wants_to_quit = true; });
}

bool Safeguard::ask_to_quit() {
    if (!has_unsaved_) return false;
    is_asking_ = true;
    workspace_.document.scheduler().send([this] { quit(); });
    return true;
}

void Safeguard::save(Stake stake) {
    is_saving_ = true;
    workspace_.document.dismiss_notice();
    workspace_.dialog = kSavingDialogs[static_cast<int>(stake)];
}

void Safeguard::discard() {
    workspace_.dialog = Dialog::None;
    go_on();
}

void Safeguard::go_on() {
    is_asking_ = false;
    paused_.clear();
    std::exchange(go_on_, nullptr)();
}

void Safeguard::follow() {
    has_unsaved_ = !unsaved_among(kAllStakes).empty();
    Document& document = workspace_.document;
    if (!go_on_ || workspace_.dialog != Dialog::None) return;
    if (!is_saving_) {
        is_asking_ = false;
        go_on_ = nullptr;
        for (PacedRun* run : std::exchange(paused_, {})) {
            if (run->can_go_on()) run->start();
        }
        return;
    }
    if (document.is_saving()) return;
    is_saving_ = false;
    if (at_stake().empty()) return go_on();
    const Notice outcome = document.notice().value_or(Notice{});
    complaint_ = outcome.is_error ? outcome.text : "";
    document.dismiss_notice();
    workspace_.dialog = Dialog::Unsaved;
}

}  // namespace convscope::app
