#include "app/views/data/explained_thumbnails.hpp"

#include <algorithm>

#include "engine/image/transform.hpp"
#include "engine/model/input.hpp"
#include "engine/render/figure.hpp"
#include "engine/render/task_pictures.hpp"

namespace convscope::app {
namespace {

constexpr int kSide = 160;

struct ExplainQueue {
    std::shared_ptr<ExplainContext> context;
    std::shared_ptr<Runner> runner;
    ExplainRequest request;
    std::vector<Path> left;  ///< The next one last.
    Tensor input;
    std::unique_ptr<ExplainJob> job;

    /// None while the next picture needs more slices, and null if it has no explanation.
    std::optional<std::shared_ptr<const Image>> advance() try {
        if (!request.method) return std::make_shared<Image>(cover(with_result(), kSide, kSide));
        if (!job) {
            input = load_input(left.back(), context->model());
            job = start_job(*context, request, input);
        }
        if (job->advance()) return std::nullopt;
        const HeatOverlay heat = overlay_of(context->model(), input, job->result());
        return std::make_shared<Image>(
            cover(heat_over(heat.picture, heat.map, heat.field, heat.peak), kSide, kSide));
    } catch (const InputError&) {
        return nullptr;
    }

    Image with_result() const {
        const Model& model = context->model();
        const Tensor fed = load_input(left.back(), model);
        const std::shared_ptr<const Snapshot> run = runner->run(fed.values, request.ablations);
        const Thresholds thresholds = request.task.thresholds.value_or(Thresholds{});
        const TaskResult result = decode(model, fed, reader_of(*run), thresholds.confidence);
        const int slice = model.input().layout().depth / 2;
        Image picture = backdrop_of(model, fed, slice);
        if (model.task == Task::Segment) picture = mask_over(picture, model, result.mask, {slice});
        for (const Detection& each : detections_among(result.candidates, thresholds))
            outline_on(picture, {&each.box, 1}, class_colour(each.index), 80);
        return cropped(picture, result.content, 0);
    }
};

}  // namespace

ExplainedThumbnails::ExplainedThumbnails(Document& document)
    : document_(document), task_(document.scheduler()) {
    task_.on_news = [this] {
        if (!task_.result().first.empty()) pictures_.insert(task_.result());
    };
}

void ExplainedThumbnails::want(std::optional<ExplainRequest> request,
                               const std::vector<Path>& files) {
    constexpr std::size_t kMostKept = 512;
    const Scene& scene = *document_.scene();
    if (request) request->ablations = scene.edits.ablations;
    const Subject subject = request ? Subject{scene.loaded, scene.device(), *request} : Subject{};
    if (subject != subject_) {
        task_.reset();
        pictures_.clear();
        subject_ = subject;
        context_ =
            request ? std::make_shared<ExplainContext>(scene.model(), scene.device()) : nullptr;
    }
    if (!request) return;
    task_.request(files, [&] {
        if (pictures_.size() > kMostKept)
            std::erase_if(pictures_, [&](const auto& entry) {
                return std::ranges::count(files, entry.first) == 0;
            });
        const auto queue = std::make_shared<ExplainQueue>(
            context_, scene.runner, subject.request, std::vector(files.rbegin(), files.rend()));
        std::erase_if(queue->left, [this](const Path& file) { return pictures_.contains(file); });
        return [queue](const TaskControl&) -> Task::Step {
            if (queue->left.empty()) return {};
            if (!queue->job && queue->request.method)
                check_request(queue->context->model(), queue->request);
            const auto picture = queue->advance();
            if (!picture) return {.has_more = true};
            Made made(queue->left.back(), *picture);
            queue->left.pop_back();
            queue->job.reset();
            return {std::move(made), !queue->left.empty()};
        };
    });
}

std::shared_ptr<const Image> ExplainedThumbnails::find(const Path& file) const {
    const auto found = pictures_.find(file);
    return found == pictures_.end() ? nullptr : found->second;
}

}  // namespace convscope::app
