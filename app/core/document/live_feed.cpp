#include "app/core/document/live_feed.hpp"

#include "app/core/document/document.hpp"
#include "engine/base/errors.hpp"
#include "engine/video/camera.hpp"

namespace convscope::app {

void LiveFeed::forget() {
    video_.reset();
    is_drawing_ = has_sent_ = is_frozen_ = false;
}

Drawing& LiveFeed::draw() {
    if (!is_drawing_) forget();
    is_drawing_ = true;
    ++revision_;
    return drawing_;
}

void LiveFeed::play(const std::optional<Path>& source) try {
    failure_ = nullptr;
    const Path path = source ? *source : find_camera();
    if (!document_.scene()->model().takes_images())
        throw FileError(path, "this model takes no pictures");
    if (path == source_) video_.reset();  // A camera serves one reader.
    // An empty reply wakes the window.
    auto video = std::make_unique<Video>(
        path, [&scheduler = document_.scheduler()] { scheduler.send([] {}); });
    forget();
    source_ = path;
    video_ = std::move(video);
} catch (const std::runtime_error& error) {
    failure_ = std::current_exception();
    document_.post({error_line(error), true});
}

void LiveFeed::freeze(bool freezes) {
    if (!has_video()) return;
    if (!freezes && !video_) {
        const bool had_sent = has_sent_;
        play(source_);
        has_sent_ = had_sent;
        return;
    }
    is_frozen_ = freezes;
    if (std::error_code ignored; freezes && std::filesystem::is_character_file(source_, ignored))
        video_.reset();
}

void LiveFeed::stop() {
    forget();
    document_.use_live(nullptr);
}

void LiveFeed::send(std::string name, Image picture, bool is_blank) {
    document_.use_live(std::make_shared<LiveInput>(std::move(name), std::move(picture), is_blank));
    has_sent_ = true;
}

void LiveFeed::feed() {
    // Opening a file, or a model that takes no pictures, ends it.
    if (has_sent_ && !document_.has_live_input()) forget();
    if (document_.is_waiting()) return;
    if (has_unsent()) {
        sent_revision_ = revision_;
        send("Your drawing", drawing_.picture(), drawing_.is_blank());
    }
    if (!video_) return;
    if (const std::string failure = video_->failure(); !failure.empty()) {
        stop();
        const FileError error(source_, failure);
        failure_ = std::make_exception_ptr(error);
        document_.post({error_line(error), true});
    } else if (std::optional<Image> frame = video_->take_frame(); frame && !is_frozen_) {
        send(source_.filename(), std::move(*frame), false);
    }
}

}  // namespace convscope::app
