#include "app/views/diff/diff_tasks.hpp"

#include <chrono>

#include <fmt/core.h>

#include "engine/model/input.hpp"
#include "engine/render/figure.hpp"

namespace convscope::app {
namespace {

Tensor input_for_other(const Scene& scene, const Model& other) {
    if (are_fed_alike(scene.model(), other)) return scene.fed->tensor();
    if (scene.edits.cover || scene.edits.distortion != Distortion{})
        throw InputError(
            "the two are preprocessed differently, so they cannot be compared under a cover or a "
            "distortion");
    if (!scene.live) return load_input(scene.input, other);
    require_preprocessing(other, scene.live->name, scene.live->picture);
    return preprocess(scene.live->picture, other.card.preprocessing,
                      other.input().layout().as_picture());
}

/// Both maps are coloured up to the larger peak.
BothExplained on_one_scale(const ModelPair& pair, const std::array<Tensor, 2>& inputs,
                           std::span<const ExplainResult> results, std::string_view method) {
    const std::array models{&pair.model, &pair.other};
    const std::array heats{overlay_of(pair.model, inputs[0], results[0]),
                           overlay_of(pair.other, inputs[1], results[1])};
    BothExplained both{.peak = std::max(heats[0].peak, heats[1].peak)};
    for (const int side : {0, 1}) {
        const HeatOverlay& heat = heats[side];
        both.pictures.push_back(
            {fmt::format("{}: up to {:.3g}", models[side]->file.filename().native(),
                         largest_finite_magnitude(heat.map.values)),
             heat_over(heat.picture, heat.map, heat.field, both.peak)});
    }
    const auto name_of = [&](int side) {
        if (results[side].subject) return results[side].subject->words;
        return class_name(*models[side], results[side].class_index.value_or(0));
    };
    both.summary = fmt::format("{} for {}{}, on one colour scale", method, name_of(0),
                               pair.have_same_classes() ? "" : " and for " + name_of(1));
    return both;
}

}  // namespace

DiffTasks::DiffTasks(const ViewContext& context)
    : context_(context),
      other_(context.document.scheduler()),
      picture_(context.document.scheduler()),
      set_diff_(context.document.scheduler()),
      explained_(context.document.scheduler()) {}

void DiffTasks::drop_results() {
    picture_.reset();
    set_diff_.reset();
    explained_.reset();
    set_run_.reset();
    bench_.reset();
}

void DiffTasks::reset() {
    other_.reset();
    set_.update(false);
    drop_results();
}

bool DiffTasks::is_running() const {
    return other_.is_running() || picture_.is_running() || set_.is_listing() ||
           set_diff_.is_running() || explained_.is_running();
}

void DiffTasks::update(const DiffWish& wish) {
    const Scene& scene = *context_.document.scene();
    const std::pair wanted(scene.as_stored, wish.other_model);
    if (other_.key() && other_.key() != wanted) reset();
    if (wish.other_model.empty() || scene.prompt) return reset();
    if (wish.is_shown) {
        other_.request(wanted, [&] {
            return [wanted, settings = scene.settings](const TaskControl&) -> OtherTask::Step {
                const Model& model = wanted.first->model;
                return {std::make_shared<Model>(
                    load_other_model(wanted.second, model, settings, !model.left_out.empty()))};
            };
        });
    }
    const PairOptions options{pass_options_of(scene), wish.kept_in_float};
    const PassOptions plain{options.pass.device, options.pass.precision};
    if (bench_ && (bench_->model != scene.loaded || bench_->pass != plain)) drop_results();
    if (!other_.result()) return;
    if (!bench_) bench_ = std::make_shared<Bench>(scene.loaded, other_.result(), plain);
    if (wish.is_shown) update_picture(options);
    update_set(options, wish.is_shown && wish.wants_set);
    if (wish.is_shown && wish.wants_explanations && picture()) {
        update_explanations();
    } else {
        explained_.reset();
    }
}

void DiffTasks::update_picture(const PairOptions& options) {
    // A video would otherwise cancel every request before it had anything to show.
    if (picture_.is_running()) return;
    const std::shared_ptr<const Scene>& scene = context_.document.scene();
    picture_.request(
        {bench_, scene->fed, options},
        [&] {
            return [bench = bench_, scene, options](const TaskControl&) -> PictureTask::Step {
                if (!bench->runner)
                    bench->runner.emplace(bench->model->model, *bench->other, options);
                bench->runner->change(options.pass.ablations, options.kept_in_float);
                const auto result = std::make_shared<PictureDiff>();
                result->inputs = {scene->fed->tensor(), input_for_other(*scene, *bench->other)};
                result->pass = bench->runner->run(result->inputs[0], result->inputs[1]);
                result->diff.add(result->pass, 0, std::nullopt);
                return {result};
            };
        },
        true);
}

void DiffTasks::update_set(const PairOptions& options, bool is_wanted) {
    using Clock = std::chrono::steady_clock;
    static constexpr auto kShowEvery = std::chrono::milliseconds(400);
    set_.update(is_wanted);
    if (set_run_ && (set_run_->set != set_.get() || set_run_->options != options)) {
        set_diff_.reset();
        set_run_.reset();
    }
    if (!is_wanted || !set_.get()) return;
    if (!set_run_) set_run_ = std::make_shared<SetRun>(bench_, set_.get(), options);
    set_diff_.request(
        {set_run_, restarts_},
        [&] {
            return [run = set_run_, shown_at = std::make_shared<Clock::time_point>()](
                       const TaskControl& control) -> SetTask::Step {
                if (!run->comparer) {
                    run->comparer.emplace(run->bench->model->model, *run->bench->other,
                                          run->set->dataset, run->options,
                                          [](const std::string&) {});
                }
                const bool has_more = run->comparer->advance();
                const ModelDiff& diff = run->comparer->diff();
                if (!diff.pair || (has_more && Clock::now() - *shown_at < kShowEvery))
                    return {.has_more = has_more};
                *shown_at = Clock::now();
                control.report_progress(run->comparer->progress());
                return {std::make_shared<ModelDiff>(diff), has_more};
            };
        },
        true);
}

void DiffTasks::update_explanations() {
    const Scene& scene = *context_.document.scene();
    ExplainRequest request{.method = context_.selection.class_method,
                           .class_index = context_.selection.class_index,
                           .ablations = scene.edits.ablations};
    if (const std::optional<Prediction>& top = picture()->pass.top[0]; top && !request.class_index)
        request.class_index = top->index;
    context_.selection.task.aim(request, scene);
    struct Run {
        std::shared_ptr<Bench> bench;
        std::shared_ptr<const PictureDiff> picture;
        std::array<ExplainRequest, 2> requests;
        std::unique_ptr<ExplainJob> job;
        std::vector<ExplainResult> results;
    };
    explained_.request({picture(), request}, [&] {
        const bool shares_class = picture()->pass.pair->have_same_classes();
        const ExplainRequest second{
            .method = request.method,
            .class_index = shares_class ? request.class_index : std::nullopt,
            .task = request.task};
        return [run = std::make_shared<Run>(bench_, picture(), std::array{request, second})](
                   const TaskControl&) -> ExplainTask::Step {
            const ModelPair& pair = *run->picture->pass.pair;
            const std::size_t side = run->results.size();
            std::optional<ExplainContext>& context = run->bench->contexts[side];
            const Model& model = side == 0 ? pair.model : *run->picture->pass.other;
            if (!context || context->model().graph != model.graph)
                context.emplace(model, run->bench->pass.device);
            if (!run->job)
                run->job = start_job(*context, run->requests[side], run->picture->inputs[side]);
            if (run->job->advance()) return {.has_more = true};
            run->results.push_back(std::exchange(run->job, nullptr)->result());
            if (side == 0) return {.has_more = true};
            return {std::make_shared<BothExplained>(on_one_scale(
                pair, run->picture->inputs, run->results, run->requests[0].method->title))};
        };
    });
}

}  // namespace convscope::app
