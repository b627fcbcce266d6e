#include "app/shell/figure_export.hpp"

#include <fmt/core.h>

#include "app/shell/workspace.hpp"
#include "engine/figures/figure_file.hpp"
#include "engine/figures/method_grid.hpp"

namespace convscope::app {

FigureExport::FigureExport(Workspace& workspace)
    : workspace_(workspace), grid_(workspace.document.scheduler()) {}

void FigureExport::start(FigureRequest request) {
    cancel();
    request_ = std::move(request);
    if (workspace_.document.live().video()) workspace_.document.live().freeze(true);
    if (figure_kind(request_.file) == FileKind::Animation) {
        animation_ = workspace_.shown().view->animation();
        if (!animation_)
            throw InputError(
                fmt::format("{} has no animation here; Train, Evolve and Distort have one, "
                            "Arithmetic on a feature map, and Explain with maximize",
                            workspace_.shown().type->title));
        animation_->go_to(0);
    }
    if (!request_.methods.empty()) start_grid();
    is_running_ = true;
}

void FigureExport::start_grid() {
    const Scene& scene = workspace_.scene();
    const Selection& selection = workspace_.selection;
    const ExplainRequest aim{.class_index = selection.class_index,
                             .ablations = scene.edits.ablations};
    grid_.request(0, [&] {
        return [request = request_, aim, loaded = scene.loaded, device = scene.device(),
                grid = std::make_shared<std::optional<MethodGrid>>()](
                   const TaskControl& control) -> GridTask::Step {
            if (!*grid)
                grid->emplace(loaded->model, device, request.methods, request.pictures, aim);
            const auto percent = [&] { return static_cast<int>(100 * grid->value().progress()); };
            const int before = percent();
            if (!grid->value().advance())
                return {std::make_shared<Page>(grid->value().as_page(request.style))};
            if (percent() != before) control.report_progress(grid->value().progress());
            return {.has_more = true};
        };
    });
}

void FigureExport::cancel(bool puts_back) {
    if (animation_ && puts_back) animation_->end();
    animation_.reset();
    pages_.clear();
    grid_.reset();
    is_running_ = false;
}

bool FigureExport::is_waiting() const {
    return request_.methods.empty() ? workspace_.is_busy() : grid_.is_running();
}

double FigureExport::progress() const {
    return animation_ ? static_cast<double>(pages_.size()) / animation_->frames : grid_.progress();
}

/// Returns whether that was the last.
bool FigureExport::add_page(const Draw& draw) {
    if (!request_.methods.empty()) {
        grid_.throw_if_failed();
        if (grid_.result()) pages_.push_back(*grid_.result());
        return !pages_.empty();
    }
    draw(request_.style, false);
    workspace_.update_background_work();
    if (workspace_.is_busy() && (animation_ || !workspace_.is_streaming())) return false;
    pages_.push_back(draw(request_.style, true));
    if (!animation_ || std::ssize(pages_) == animation_->frames) return true;
    animation_->go_to(static_cast<int>(pages_.size()));
    return false;
}

std::optional<FigureExport::Write> FigureExport::advance(const Draw& draw) try {
    if (!is_running_ || !add_page(draw)) return std::nullopt;
    Write write = [request = request_,
                   pages = std::make_shared<std::vector<Page>>(std::move(pages_)),
                   seconds = animation_ ? animation_->seconds_each : 0] {
        write_figure(request.file, *pages, request.style, seconds);
    };
    cancel();
    return write;
} catch (...) {
    cancel();
    throw;
}

}  // namespace convscope::app
