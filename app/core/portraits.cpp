#include "app/core/portraits.hpp"

namespace convscope::app {

void Portraits::update(const PortraitWishes& wishes) {
    // Showing progress more often would take the cores from the work.
    static constexpr auto kShowEvery = std::chrono::milliseconds(250);
    const Scene& scene = *document_.scene();
    if (scene.prompt || !scene.model().takes_images()) return reset();
    Source source{document_.explain_context(), {}, scene.edits.ablations};
    if (document_.has_own_folder()) source.photos = document_.playlist().sources();
    if (!work_ || work_->source != source) {
        task_.reset();
        work_ = std::make_shared<Work>(std::move(source));
    }
    auto slice = [work = work_, wishes](const TaskControl&) -> Task::Step {
        const Source& from = work->source;
        if (!work->maker) work->maker.emplace(*from.context, from.photos, from.ablations);
        PortraitMaker& maker = work->maker.value();
        const bool has_more = maker.advance(wishes);
        if (has_more && Scheduler::Clock::now() - work->shown_at < kShowEvery)
            return {.has_more = true};
        work->shown_at = Scheduler::Clock::now();
        return {Result{maker.portraits(), maker.activity(), maker.photo_count()}, has_more};
    };
    task_.request(wishes, [&] { return std::move(slice); }, true);
}

void Portraits::reset() {
    task_.reset();
    work_.reset();
}

Portrait Portraits::of(const LayerChannel& channel) const {
    const auto found = task_.result().portraits.find(channel);
    return found == task_.result().portraits.end() ? Portrait{} : found->second;
}

}  // namespace convscope::app
