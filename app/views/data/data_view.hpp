#pragma once

#include "app/core/thumbnails.hpp"
#include "app/views/data/confusion_matrix.hpp"
#include "app/views/data/explained_thumbnails.hpp"
#include "app/views/data/feature_scatter.hpp"
#include "app/views/data/scoring.hpp"
#include "app/widgets/network/picture_grid.hpp"
#include "app/widgets/progress_row.hpp"

namespace convscope::app {

enum class DataTab : std::uint8_t { Matrix, Classes, Pairs, Map, Channels };

/// The open data set: a summary on the left, whose clicks filter the grid of pictures on the right.
class DataView final : public View {
public:
    explicit DataView(const ViewContext& context);

    void draw_title(Frame& frame, Rect row) override;
    void draw(Frame& frame, Rect area) override;
    float least_height() const override { return 330; }

    void update(bool is_shown) override;
    void on_new_model() override;
    bool is_busy() const override;
    void save(SavedFields& fields, std::vector<SavedPart>& parts, bool is_shown) override;
    void restore(const SavedFields& fields, bool is_shown) override;

    /// Null until the first inputs have been scored.
    const std::shared_ptr<const Listing>& listing() const { return listing_.result(); }

    DataTab tab = DataTab::Matrix;
    DataFilter filter;
    Sorting sorting = Sorting::Loss;
    bool explains = false;

private:
    /// Tells one state of the scores from the next.
    using Stage = std::pair<std::shared_ptr<const Scores::Arrays>, int>;
    using ListingTask =
        BackgroundTask<std::tuple<Stage, Stage, DataQuery>, std::shared_ptr<const Listing>>;
    using MapTask = BackgroundTask<Stage, std::shared_ptr<const FeatureMap>>;

    bool has_labels() const { return set_.get() && !set_.get()->dataset.labels.empty(); }
    /// What is chosen, or the nearest thing that the set and the model allow.
    DataTab shown_tab() const;
    Sorting shown_sorting() const;
    /// Empty until there are some of the chosen layer.
    Scores features() const;
    void follow_set();
    std::optional<ExplainRequest> thumbnail_request() const;
    void update_listing();
    void update_map();

    void draw_summary(Frame& frame, Rect& area);
    void draw_tab(const DataPanel& panel, Rect area);
    void draw_filters(const DataPanel& panel, Rect& area);
    void draw_sorting(const DataPanel& panel, Rect& area);
    void draw_grid_footer(const DataPanel& panel, Rect row);
    GridPicture picture_at(const DataPanel& panel, int place) const;

    ViewContext context_;
    OpenSet set_{context_};
    std::vector<Path> sources_;  ///< That the filter was chosen for.
    std::optional<int> classes_;
    Scoring scoring_{context_.document};
    Thumbnails thumbnails_{context_.document.scheduler()};
    ExplainedThumbnails explained_{context_.document};
    std::vector<Path> in_sight_;
    Worker analyst_;  ///< So that a click is answered while the network runs.
    ListingTask listing_{context_.document.scheduler(), analyst_};
    MapTask map_{context_.document.scheduler(), analyst_};
    std::optional<DataQuery> scrolled_for_;

    ProgressRow progress_;
    ConfusionMatrix matrix_;
    FeatureScatter scatter_;
    std::string class_search_;
};

}  // namespace convscope::app
