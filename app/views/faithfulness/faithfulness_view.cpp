// The methods side by side, with the scores that say which to believe.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "app/core/format.hpp"
#include "app/widgets/colour_bar.hpp"
#include "app/widgets/network/layer_header.hpp"
#include "app/widgets/plot.hpp"
#include "app/widgets/progress_row.hpp"
#include "engine/base/quantile.hpp"
#include "engine/base/text.hpp"
#include "engine/explain/faithfulness/faithfulness.hpp"
#include "engine/render/pictures.hpp"

namespace convscope::app {
namespace {

struct Ratings {
    int class_index = 0;
    std::vector<MethodRating> all;
    std::vector<std::shared_ptr<const Image>> pictures;  ///< Null until a method has its map.

    const MethodRating& random() const { return all[all.size() - 2]; }
    /// The ROAD that a method must beat to say more than the picture does.
    double bar() const {
        const auto road = [](const MethodRating& rating) {
            return rating.scores ? rating.scores->road : 0;
        };
        return std::max(road(random()), road(all.back()));
    }
    bool is_sound(const MethodRating& rating) const {
        return rating.scores && rating.scores->road > bar() &&
               rating.correlation.value_or(1) < MethodRating::kMostCorrelation;
    }
    /// The sound method with the highest ROAD.
    std::optional<int> best() const {
        std::optional<int> found;
        for (int i = 0; i < std::ssize(all); ++i) {
            if (is_sound(all[i]) &&
                (!found || all[i].scores.value().road > all[*found].scores.value().road))
                found = i;
        }
        return found;
    }
};

Image importance_over(const Image& picture, const Floats& importance) {
    Tensor map{{picture.height, picture.width}, importance};
    for (float& value : map.values) value = value > 0 && std::isfinite(value) ? value : 0;
    // A few pixels of a gradient are far above the rest, and would leave those dark.
    const auto peak = static_cast<float>(quantile({map.values.begin(), map.values.end()}, 0.995));
    return heat_over(picture, map, {0, 0, picture.height - 1, picture.width - 1},
                     peak > 0 ? std::optional(peak) : std::nullopt);
}

std::string time_of(const MethodRating& rating) {
    return rating.seconds < 1 ? format_duration(1e6 * rating.seconds)
                              : fmt::format("{:.1f} s", rating.seconds);
}

Series curve_of(std::string name, std::span<const float> values, Colour colour) {
    Series series{std::move(name), {}, colour};
    for (int i = 0; i < std::ssize(values); ++i)
        series.points.push_back({100.0F * i / MapScores::kCurveSteps, values[i]});
    return series;
}

class FaithfulnessView final : public View {
public:
    explicit FaithfulnessView(const ViewContext& context)
        : context_(context), task_(context.document.scheduler()) {}

    void draw_title(Frame& frame, Rect row) override {
        frame.ui.text(row, "Which to believe", Font::Title, frame.ui.colours.text);
    }

    void draw(Frame& frame, Rect area) override {
        Ui& ui = frame.ui;
        if (!task_.error().empty()) return draw_message(ui, area, task_.error());
        const std::shared_ptr<const Ratings> ratings = task_.result();
        if (!ratings) return;
        Rect row = area.cut_top(ui.px(kControlHeight), ui.px(kGap));
        if (task_.progress() < 1 &&
            progress_.draw(ui, "faithfulness.stop", row, task_.progress(), task_.is_running()))
            task_.is_running() ? task_.cancel() : static_cast<void>(++restarts_);
        const std::optional<int> best = ratings->best();
        ui.text_or_tip("explanation", row, verdict(frame.scene.model(), *ratings), Font::Body,
                       ui.colours.text);
        const Rect side =
            area.cut_right(std::clamp(0.28F * area.width, ui.px(200), ui.px(330)), ui.px(16));
        if (Ui::is_figure())
            draw_colour_bar(ui, area.cut_bottom(ui.px(20)), {},
                            "Importance, as a share of each map's peak");
        const std::optional<int> pointed = draw_cards(frame, area, *ratings);
        draw_side(ui, side, *ratings, ratings->all[pointed.value_or(best.value_or(0))]);
    }

    void update(bool is_shown) override {
        const Scene& scene = *context_.document.scene();
        if (!is_shown || scene.prompt || !scene.picture || scene.top.empty()) {
            if (task_.progress() < 1) on_new_model();
            return;
        }
        Key key{.model = context_.document.explain_context(),
                .input = scene.fed,
                .restarts = restarts_};
        key.aim.class_index = context_.selection.class_index.value_or(scene.top.front().index);
        key.aim.ablations = scene.edits.ablations;
        const bool goes_on = task_.key() && run_ && run_->key.with_restarts(restarts_) == key;
        if (!goes_on) run_ = std::make_shared<Run>(key, *scene.picture);
        task_.request(key, [&] { return slices_for(run_); }, goes_on);
    }
    void on_new_model() override {
        task_.reset();
        run_.reset();
    }
    bool is_busy() const override { return task_.is_running(); }

private:
    struct Key {
        std::shared_ptr<ExplainContext> model;
        std::shared_ptr<const FedInput> input;
        ExplainRequest aim;
        int restarts = 0;

        Key with_restarts(int count) const { return {model, input, aim, count}; }
        bool operator==(const Key&) const = default;
    };
    /// It outlasts a stop. All but the key is for the worker's thread.
    struct Run {
        Key key;
        Image picture;
        std::optional<FaithfulnessRater> rater;
        std::vector<std::shared_ptr<const Image>> pictures;
        std::chrono::steady_clock::time_point shown_at;
    };
    using RatingTask = BackgroundTask<Key, std::shared_ptr<const Ratings>>;

    static RatingTask::Slice slices_for(const std::shared_ptr<Run>& run) {
        using Clock = std::chrono::steady_clock;
        static constexpr auto kShowEvery = std::chrono::milliseconds(200);
        return [run](const TaskControl& control) -> RatingTask::Step {
            const Model& model = run->key.model->model();
            if (!run->rater)
                run->rater.emplace(model, run->key.model->device())
                    .start(run->key.input->tensor(), run->key.aim, methods_to_rate(model));
            const bool has_more = run->rater->advance();
            if (has_more && Clock::now() - run->shown_at < kShowEvery) return {.has_more = true};
            run->shown_at = Clock::now();
            control.report_progress(run->rater->progress());
            const std::vector<MethodRating>& all = run->rater->ratings();
            run->pictures.resize(all.size());
            for (std::size_t i = 0; i < all.size(); ++i) {
                if (!run->pictures[i] && !all[i].importance.empty())
                    run->pictures[i] =
                        std::make_shared<Image>(importance_over(run->picture, all[i].importance));
            }
            auto ratings = std::make_shared<Ratings>(run->rater->class_index(), all, run->pictures);
            if (!has_more) run->rater.reset();  // It holds three copies of the weights.
            return {std::move(ratings), has_more};
        };
    }

    std::string verdict(const Model& model, const Ratings& ratings) const {
        const std::string label = model.label(ratings.class_index);
        if (const std::optional<int> best = ratings.best())
            return fmt::format("For {} in this picture, {} is the most faithful{}.", label,
                               ratings.all[*best].title, task_.progress() < 1 ? " so far" : "");
        return task_.progress() < 1
                   ? fmt::format("Testing each map of {}…", label)
                   : fmt::format("For {} in this picture, no method passes both tests.", label);
    }

    /// Returns the one under the cursor.
    static std::optional<int> draw_cards(Frame& frame, const Rect& area, const Ratings& ratings) {
        Ui& ui = frame.ui;
        const auto count = static_cast<int>(ratings.all.size());
        const float gap = ui.px(10);
        const float caption = ui.px(58);
        const float aspect = 1.0F * frame.scene.picture->width / frame.scene.picture->height;
        const auto width_in = [&](int columns) {
            return std::floor(
                std::min((area.width + gap) / columns - gap,
                         (area.height / kernels::divide_up(count, columns) - caption) * aspect));
        };
        const int columns = std::ranges::max(std::views::iota(1, count + 1), {}, width_in);
        const float width = std::max(width_in(columns), ui.px(8));
        std::optional<int> pointed;
        for (int i = 0; i < count; ++i) {
            const int row = i / columns;
            const float height = std::round(width / aspect) + caption;
            if (draw_card(frame,
                          {area.left + i % columns * (width + gap), area.top + row * height, width,
                           height - ui.px(6)},
                          ratings, i))
                pointed = i;
        }
        return pointed;
    }

    /// Returns whether the cursor is over it.
    static bool draw_card(Frame& frame, Rect card, const Ratings& ratings, int index) {
        Ui& ui = frame.ui;
        const MethodRating& rating = ratings.all[index];
        const std::string id = fmt::format("faithfulness.{}", rating.name);
        const Touch touch = ui.area(id, card);
        Rect words = card.cut_bottom(ui.px(49), ui.px(3));
        if (const std::shared_ptr<const Image>& picture = ratings.pictures[index]) {
            Painter::picture(card, frame.textures[id].get(picture, {}, Sampling::Smooth,
                                                          [&] { return *picture; }));
            ui.offer_picture(card);
        } else {
            ui.fill(card, ui.colours.control, kRounding);
        }
        if (index == ratings.best()) ui.outline(card, ui.colours.accent, 2);
        ui.text(words.cut_top(ui.px(17)), rating.title, Font::Strong,
                rating.method ? ui.colours.text : ui.colours.muted);
        Rect line = words.cut_top(ui.px(16));
        if (!rating.refusal.empty()) ui.text(line, "No map", Font::Small, ui.colours.muted);
        if (rating.scores) {
            const bool is_weak = rating.method != nullptr && rating.scores->road <= ratings.bar();
            line.cut_left(ui.text(line, fmt::format("ROAD {:.3f}", rating.scores->road),
                                  Font::Small, is_weak ? ui.colours.error : ui.colours.text),
                          ui.px(4));
        }
        // A card with no room leaves the time to its tooltip.
        const std::string time = time_of(rating);
        if (rating.method && !rating.importance.empty() &&
            ui.text_width(time, Font::Small) <= line.width)
            ui.text(line, time, Font::Small, ui.colours.muted, Align::Right);
        const bool passes = rating.correlation < MethodRating::kMostCorrelation;
        if (rating.correlation)
            ui.text(words, passes ? "Passes randomisation" : "Fails randomisation", Font::Small,
                    passes ? ui.colours.muted : ui.colours.error);
        if (!rating.method) ui.text(words, "A baseline", Font::Small, ui.colours.muted);
        if (!touch.hovered) return false;
        ui.tooltip(rating.title, tip_for(rating));
        if (touch.clicked && rating.method) {
            frame.commands.run(fmt::format("method.{}", rating.name));
            if (rating.method->prefers_class()) frame.commands.run("explain.class");
        }
        return true;
    }

    static std::string tip_for(const MethodRating& rating) {
        if (!rating.refusal.empty()) return rating.refusal;
        if (!rating.method) return "It knows nothing of the model, so a method should do better.";
        if (!rating.correlation) return std::string(rating.method->summary);
        return fmt::format("{} It took {}. With random weights, its rank correlation is {:.2f}.",
                           rating.method->summary, time_of(rating), *rating.correlation);
    }

    static void draw_side(Ui& ui, Rect area, const Ratings& ratings, const MethodRating& rating) {
        const auto note = [&](std::string_view words) {
            const float height = ui.paragraph_size(words, Font::Small, area.width).y;
            if (area.height > height + ui.px(200))
                ui.paragraph(area.cut_bottom(height, ui.px(6)), words, Font::Small,
                             ui.colours.muted);
        };
        note(
            "Randomisation: with random weights in the later half of the layers, a sound map "
            "changes.");
        note(
            "ROAD: how much more the confidence falls without the pixels that a map ranks high "
            "than without those it ranks low. It should beat both baselines.");
        note(
            "Deletion takes the highest pixels away first, and should fall fast. Insertion adds "
            "them to a blurred picture, and should rise fast.");
        const MethodRating& random = ratings.random();
        if (!rating.scores || !random.scores) return;
        const auto plot = [&](const char* id, const Rect& place, std::string_view heading,
                              std::vector<float> MapScores::* curve) {
            const std::vector<float>& own = rating.scores.value().*curve;
            Plot drawn{.heading = fmt::format("{}, area {:.2f}", heading, area_under(own)),
                       .x_name = "% of the pixels"};
            drawn.series = {curve_of("Random", random.scores.value().*curve, ui.colours.muted),
                            curve_of(std::string(rating.title), own, ui.colours.accent)};
            draw_plot(ui, id, place, drawn);
        };
        plot("faithfulness.deletion",
             area.cut_top(std::floor(area.height / 2) - ui.px(4), ui.px(kGap)), "Deletion",
             &MapScores::deletion);
        plot("faithfulness.insertion", area, "Insertion", &MapScores::insertion);
    }

    ViewContext context_;
    RatingTask task_;
    std::shared_ptr<Run> run_;
    ProgressRow progress_;
    int restarts_ = 0;
};

}  // namespace

template <>
ViewType describe_view<struct FaithfulnessTag>() {
    return {.id = "faithfulness",
            .heading = Heading::Prediction,
            .kind = ViewType::Kind::Mode,
            .title = "Faithfulness",
            .menu_label = "Which explanation to believe",
            .tip = "The methods side by side, with their faithfulness and the randomisation test",
            .shows_channel = false,
            .shows_timings = false,
            .suits = [](const Model& model) { return !faithfulness_obstacle(model); },
            .make = make_view<FaithfulnessView>};
}

}  // namespace convscope::app
