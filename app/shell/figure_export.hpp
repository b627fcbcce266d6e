#pragma once

#include "app/core/view.hpp"
#include "engine/figures/page.hpp"

namespace convscope::app {

class Workspace;

struct FigureRequest {
    Path file;  ///< A .gif is the view's animation.
    FigureStyle style;
    /// If there are any, the figure is of these by `pictures`, and not of the view.
    std::vector<const ExplainMethod*> methods;
    std::vector<Path> pictures;
};

/// Makes a figure between the window's frames, so that it can be watched and cancelled.
class FigureExport {
public:
    /// Lays the view out as a figure, which also tells it what is in sight. Only a page that is
    /// `kept` is complete.
    using Draw = std::function<Page(const FigureStyle&, bool is_kept)>;
    using Write = std::function<void()>;

    explicit FigureExport(Workspace& workspace);

    /// Throws an InputError if an animation is asked of a view that has none.
    void start(FigureRequest request);
    /// `puts_back` undoes what an animation has changed, and needs the same network.
    void cancel(bool puts_back = true);
    /// Returns what writes the file, once all is drawn. After a failure it has ended.
    std::optional<Write> advance(const Draw& draw);

    bool is_running() const { return is_running_; }
    /// Whether `advance` has nothing to do until the worker replies.
    bool is_waiting() const;
    const Path& file() const { return request_.file; }
    double progress() const;

private:
    using GridTask = BackgroundTask<int, std::shared_ptr<const Page>>;

    void start_grid();
    bool add_page(const Draw& draw);

    Workspace& workspace_;
    FigureRequest request_;
    bool is_running_ = false;
    std::optional<Animation> animation_;
    std::vector<Page> pages_;
    GridTask grid_;
};

}  // namespace convscope::app
