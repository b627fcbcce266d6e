#pragma once

#include <exception>

#include "app/core/document/scene.hpp"
#include "engine/image/drawing.hpp"
#include "engine/video/video.hpp"

namespace convscope::app {

class Document;

/// The drawing pad or a video, in place of an input file. The document is given the newest picture
/// whenever it is free, so nothing queues.
class LiveFeed {
public:
    explicit LiveFeed(Document& document) : document_(document) {}

    bool erases = false;

    bool is_drawing() const { return is_drawing_; }
    const Drawing& drawing() const { return drawing_; }
    /// Goes up whenever the drawing changes.
    int revision() const { return revision_; }
    bool has_unsaved_drawing() const {
        return drawing_.strokes() != saved_ && !drawing_.is_blank();
    }
    /// Whether the input is a video or the camera, frozen or not.
    bool has_video() const { return video_ || is_frozen_; }
    bool is_frozen() const { return is_frozen_; }
    /// Null unless frames are coming.
    const Video* video() const { return video_.get(); }
    /// Why the last video that was asked for does not play; null if it does.
    std::exception_ptr failure() const { return failure_; }
    bool has_unsent() const { return is_drawing_ && sent_revision_ != revision_; }

    /// Opens the pad if it is shut, and shows the drawing as the caller leaves it.
    Drawing& draw();
    void extend_stroke(int x, int y) {
        if (drawing_.extend_stroke(x, y)) ++revision_;
    }
    void clear() { draw() = Drawing(); }
    void note_saved(std::vector<Stroke> strokes) { saved_ = std::move(strokes); }
    /// With no source, the camera. A failure becomes a notice.
    void play(const std::optional<Path>& source);
    /// Stays on the present frame, or goes on. Meanwhile a file plays unseen, and a camera is off.
    void freeze(bool freezes);
    /// Goes back to the input file. The drawing stays on its pad.
    void stop();

    /// Call it whenever something may have happened.
    void feed();

private:
    void forget();
    void send(std::string name, Image picture, bool is_blank);

    Document& document_;
    Drawing drawing_;
    std::vector<Stroke> saved_;
    bool is_drawing_ = false;
    bool is_frozen_ = false;
    int revision_ = 0;
    int sent_revision_ = 0;
    bool has_sent_ = false;
    Path source_;
    std::exception_ptr failure_;
    std::unique_ptr<Video> video_;
};

}  // namespace convscope::app
