#include "app/views/distort/sweeper.hpp"

#include <chrono>

namespace convscope::app {

void Sweeper::update(std::optional<DistortionKind> kind) {
    const Scene& scene = *document_.scene();
    if (!kind || !scene.picture) {
        distorter_.reset();
        return task_.reset();
    }
    Key key{scene.loaded, scene.plain_input, scene.device(),       scene.edits.distortion,
            *kind,        scene.edits.cover, scene.edits.ablations};
    key.others[*kind] = 0;
    const std::optional<Key>& before = task_.key();
    if (!before || before->loaded != key.loaded || before->device != key.device)
        distorter_ = std::make_shared<Distorter>(scene.model(), scene.device());
    task_.request(key, [&] { return slices_for(key); }, before && before->kind == *kind);
}

Sweeper::Task::Slice Sweeper::slices_for(const Key& key) const {
    using Clock = std::chrono::steady_clock;
    return [key, distorter = distorter_,
            sweep = std::make_shared<std::optional<Sweep>>()](const TaskControl&) -> Task::Step {
        const Clock::time_point end = Clock::now() + std::chrono::milliseconds(30);
        if (!*sweep)
            sweep->emplace(*distorter, key.input->tensor(), key.others, key.kind, key.cover,
                           key.ablations);
        bool has_more = (*sweep)->advance();
        while (has_more && Clock::now() < end) has_more = (*sweep)->advance();
        return {Result{(*sweep)->layers(), (*sweep)->points()}, has_more};
    };
}

}  // namespace convscope::app
