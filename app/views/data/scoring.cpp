#include "app/views/data/scoring.hpp"

#include <chrono>

namespace convscope::app {

Scoring::Scoring(Document& document) : document_(document), task_(document.scheduler()) {
    task_.on_news = [this] {
        if (latest().done >= furthest_.done) furthest_ = latest();
    };
}

void Scoring::reset() {
    task_.reset();
    furthest_ = {};
}

void Scoring::update(const std::shared_ptr<const OpenedSet>& set, TensorId layer, bool needs_layer,
                     bool is_shown) {
    const Scene& scene = *document_.scene();
    const Subject subject{set, scene.loaded, pass_options_of(scene)};
    if (task_.key() && task_.key()->subject != subject) reset();
    if (!is_shown || !set) return;
    const std::optional<Key>& before = task_.key();
    const Key key{subject, before && !needs_layer ? before->layer : layer, restarts_};
    task_.request(key, [&] { return slices_for(key); }, before && before->layer == key.layer);
}

Scoring::Task::Slice Scoring::slices_for(const Key& key) {
    using Clock = std::chrono::steady_clock;
    // Each result has the window draw, which takes the cores from the work.
    static constexpr auto kShowEvery = std::chrono::milliseconds(400);
    struct Run {
        Key key;
        std::string first_skipped;
        std::unique_ptr<Scorer> scorer;  // After the key, whose model and set it uses.
        Clock::time_point shown_at;
    };
    return [run = std::make_shared<Run>(key)](const TaskControl&) -> Task::Step {
        const Subject& subject = run->key.subject;
        if (!run->scorer) {
            run->scorer =
                std::make_unique<Scorer>(subject.model->model, subject.set->dataset,
                                         ScoreOptions{subject.pass, run->key.layer, true},
                                         [&first = run->first_skipped](const std::string& cause) {
                                             if (first.empty()) first = cause;
                                         });
        }
        const bool has_more = run->scorer->advance();
        if (has_more && Clock::now() - run->shown_at < kShowEvery) return {.has_more = true};
        run->shown_at = Clock::now();
        return {Progress{run->scorer->scores(), run->first_skipped}, has_more};
    };
}

}  // namespace convscope::app
