#include "app/views/data/explained_thumbnails.hpp"

#include <algorithm>

#include "engine/image/transform.hpp"
#include "engine/model/input.hpp"
#include "engine/render/figure.hpp"

namespace convscope::app {
namespace {

struct ExplainQueue {
    std::shared_ptr<ExplainContext> context;
    ExplainRequest request;
    std::vector<Path> left;  ///< The next one last.
    Tensor input;
    std::unique_ptr<ExplainJob> job;

    /// None while the next picture needs more slices, and null if it has no explanation.
    std::optional<std::shared_ptr<const Image>> advance() try {
        constexpr int kSide = 160;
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
};

}  // namespace

ExplainedThumbnails::ExplainedThumbnails(Document& document)
    : document_(document), task_(document.scheduler()) {
    task_.on_news = [this] {
        if (!task_.result().first.empty()) pictures_.insert(task_.result());
    };
}

void ExplainedThumbnails::want(const ExplainMethod* method, const std::vector<Path>& files) {
    constexpr std::size_t kMostKept = 512;
    const Scene& scene = *document_.scene();
    const Subject subject = method != nullptr
                                ? Subject{scene.loaded,
                                          scene.device(),
                                          {.method = method, .ablations = scene.edits.ablations}}
                                : Subject{};
    if (subject != subject_) {
        task_.reset();
        pictures_.clear();
        subject_ = subject;
        context_ = method != nullptr
                       ? std::make_shared<ExplainContext>(scene.model(), scene.device())
                       : nullptr;
    }
    if (!method) return;
    task_.request(files, [&] {
        if (pictures_.size() > kMostKept)
            std::erase_if(pictures_, [&](const auto& entry) {
                return std::ranges::count(files, entry.first) == 0;
            });
        const auto queue = std::make_shared<ExplainQueue>(
            context_, subject.request, std::vector(files.rbegin(), files.rend()));
        std::erase_if(queue->left, [this](const Path& file) { return pictures_.contains(file); });
        return [queue](const TaskControl&) -> Task::Step {
            if (queue->left.empty()) return {};
            if (!queue->job) check_request(queue->context->model(), queue->request);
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
