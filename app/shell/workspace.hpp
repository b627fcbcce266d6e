#pragma once

#include <optional>
#include <vector>

#include "app/core/channel_scorer.hpp"
#include "app/core/document/model_watch.hpp"
#include "app/core/explainer.hpp"
#include "app/core/history.hpp"
#include "app/core/module_folds.hpp"
#include "app/core/thumbnails.hpp"
#include "app/core/view.hpp"
#include "app/shell/dialogs/downloader.hpp"
#include "app/shell/figure_export.hpp"
#include "app/shell/lesson_editor.hpp"
#include "app/shell/storage/recents.hpp"

namespace convscope::app {

/// All of the window's state: the document, the selection and the views. It makes no call to ImGui
/// or OpenGL, so it also works with no window.
class Workspace {
public:
    /// Throws if the first scene, or the saved view among the inputs, cannot be shown.
    Workspace(const RunOptions& options, ViewSettings initial, const ViewFlags& flags = {});

    Document document;
    ViewSettings settings;
    Selection selection{document, settings};
    Commands commands{document};
    Dialogs dialogs;
    Safeguard safeguard{document, dialogs};
    History history;
    Thumbnails thumbnails{document.scheduler()};
    ModuleFolds folds;
    Explainer live_deconv{document};
    ChannelScorer channel_scorer{document, selection};
    Downloader downloader{document};
    ModelWatch model_watch{document};
    Lesson lesson{*this};
    LessonEditor lesson_editor{*this};
    Recents recents;
    FigureExport figure_export{*this};
    std::optional<Path> picture_to_save;
    enum class Copied : std::uint8_t { View, Map };
    std::optional<Copied> to_copy;  ///< In the next frame.

    const Scene& scene() const { return *document.scene(); }
    ViewContext context() { return {document, selection, settings, commands, dialogs, safeguard}; }

    struct OpenView {
        const ViewType* type;
        std::unique_ptr<View> view;
    };
    /// One of each type.
    std::span<const OpenView> views() const { return views_; }
    const OpenView& view(std::string_view id) const;
    const OpenView& shown() const { return view(settings.view); }
    /// Whether the kernels' timings are on show. A class has no use for them.
    bool shows_timings() const;

    /// Anything that can be dropped on the window. A failure becomes a notice.
    void open(std::span<const Path> paths);
    /// With its stand-in model, if it does not suit the present one.
    void open_view(const ViewType& type);
    /// The view that was last shown under it. Leaving the Training heading brings the model back.
    void open_heading(Heading heading);
    /// Goes back to the layers' views, and to the model that another stood in for.
    void inspect();
    /// The model on show no longer stands in for another.
    void keep_model() { stand_in_.reset(); }
    /// A saved view has been arranged. That is no edit, unless it has dropped some of the user's.
    void note_arrival(bool drops_own_edits);
    /// Runs the command that is bound to `key`, if there is one and it can run.
    void press(std::string_view key);

    /// Has the background tasks follow the document and the selection. Call it after every frame.
    void update_background_work();
    bool is_busy() const;
    bool is_streaming() const;
    /// Takes in the worker's results. Returns whether there were any.
    bool poll();
    /// The same, once the last request has been answered.
    void wait();

private:
    struct StandIn {
        std::string_view view;  ///< The one that needed it.
        SavedView before;
    };

    void open_or_throw(std::span<const Path> paths, const ViewFlags& flags = {});
    void apply(const ViewFlags& flags);
    void track_edits();
    void watch_weights();
    void bring_model_back();
    void follow_scene(const Scene& before);
    void follow_results();
    void note_opened();

    std::vector<OpenView> views_;
    std::vector<Path> opening_;  ///< They become recent if they open.
    std::optional<StandIn> stand_in_;
    std::array<const ViewType*, kHeadings.size()> last_views_{};
    // Of the history.
    int edits_track_ = 0;
    int settings_track_ = 0;
    int drawing_track_ = 0;
};

}  // namespace convscope::app
