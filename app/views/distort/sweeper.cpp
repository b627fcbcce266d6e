#include "app/views/distort/sweeper.hpp"

#include <chrono>

namespace convscope::app {

void Sweeper::want(std::optional<DistortionKind> knob) {
    const Scene& scene = *session_.scene();
    if (!knob || !scene.picture) {
        errand_.drop();
        topic_.reset();
        distorter_.reset();
        layers_.clear();
        points_.clear();
        return;
    }
    Topic topic{scene.loaded, scene.plain_input, scene.device(),       scene.edits.distortion,
                *knob,        scene.edits.cover, scene.edits.ablations};
    topic.others[*knob] = 0;
    if (topic == topic_) return;
    const bool has_same_network =
        topic_ && topic_->loaded == topic.loaded && topic_->device == topic.device;
    if (!has_same_network) distorter_ = std::make_shared<Distorter>(scene.model(), scene.device());
    if (!topic_ || topic_->knob != *knob) points_.clear();
    topic_ = topic;
    start(topic);
}

void Sweeper::start(const Topic& topic) {
    using Clock = std::chrono::steady_clock;
    errand_.start([this, topic, distorter = distorter_,
                   sweep = std::make_shared<std::optional<Sweep>>()] {
        const Clock::time_point end = Clock::now() + std::chrono::milliseconds(30);
        if (!*sweep)
            sweep->emplace(*distorter, topic.input->tensor(), topic.others, topic.knob, topic.cover,
                           topic.ablations);
        bool has_more = (*sweep)->advance();
        while (has_more && Clock::now() < end) has_more = (*sweep)->advance();
        return Errand::Outcome{[this, layers = (*sweep)->layers(), points = (*sweep)->points()] {
                                   layers_ = layers;
                                   points_ = points;
                               },
                               has_more};
    });
}

}  // namespace convscope::app
