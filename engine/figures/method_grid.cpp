#include "engine/figures/method_grid.hpp"

#include <cmath>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/image/transform.hpp"
#include "engine/model/input.hpp"
#include "engine/render/figure.hpp"

namespace convscope {

bool MethodGrid::takes(const ExplainMethod& method, const Model& model) {
    return model.takes_images() && !method.obstacle_for(model) &&
           (method.explains_class_of_input() || method.target == TargetKind::None);
}

MethodGrid::MethodGrid(Model model, DeviceKind device, std::vector<const ExplainMethod*> methods,
                       std::span<const Path> files, ExplainRequest aim)
    : context_(std::move(model), device), methods_(std::move(methods)), aim_(std::move(aim)) {
    const Model& own = context_.model();
    if (files.empty() || std::ssize(files) > kMostPictures)
        throw InputError(fmt::format("a figure of methods takes 1 to {} pictures, and there are {}",
                                     kMostPictures, files.size()));
    for (const ExplainMethod* method : methods_) {
        check_request(own, request_for(*method));
        if (!takes(*method, own))
            throw InputError(
                fmt::format("{} gives no map of a class to lay over a picture", method->name));
    }
    for (const Path& file : files) {
        Tensor input = load_input(file, own);
        Image picture =
            cropped(with_channels(picture_of(input, own), 3), content_of(input, own), 0);
        rows_.push_back({file, std::move(input), {std::move(picture)}});
    }
}

ExplainRequest MethodGrid::request_for(const ExplainMethod& method) const {
    ExplainRequest request =
        method.target == TargetKind::None ? ExplainRequest{.ablations = aim_.ablations} : aim_;
    request.method = &method;
    if (method.target != TargetKind::ClassAtLayer) request.layer.reset();
    return request;
}

MethodGrid::Cell MethodGrid::cell_of(Row& row, const ExplainResult& result) {
    const Model& model = context_.model();
    const bool is_of_all_layers = result.subject && result.subject->is_of_all_layers;
    if (result.is_about_output() && !is_of_all_layers)
        row.first.caption =
            result.subject ? result.subject->words : class_name(model, result.class_index.value());
    const std::string& layer = model.graph->tensors[result.unit.tensor].label();
    if (std::holds_alternative<Heatmap>(result.kind) && !is_of_all_layers &&
        std::ranges::count(cam_layers_, layer) == 0)
        cam_layers_.push_back(layer);
    const HeatOverlay heat = overlay_of(model, row.input, result);
    return {heat_over(heat.picture, heat.map, heat.field, heat.peak),
            fmt::format("0 to {:.3g}", heat.peak)};
}

bool MethodGrid::advance() {
    Row& row = rows_[done_ / methods_.size()];
    const ExplainMethod& method = *methods_[done_ % methods_.size()];
    try {
        if (!job_) job_ = start_job(context_, request_for(method), row.input);
        if (job_->advance()) return true;
        row.maps.push_back(cell_of(row, job_->result()));
    } catch (const InputError& error) {
        row.maps.push_back({{}, "No map"});
        warnings_.push_back(
            fmt::format("{} by {}: {}", row.file.filename().native(), method.name, error.what()));
        if (warnings_.size() == rows_.size() * methods_.size()) throw;
    }
    job_.reset();
    return ++done_ < rows_.size() * methods_.size();
}

double MethodGrid::progress() const {
    return (static_cast<double>(done_) + (job_ ? job_->progress() : 0)) /
           static_cast<double>(rows_.size() * methods_.size());
}

Page MethodGrid::as_page(const FigureStyle& style) const {
    constexpr float kGap = 6;
    constexpr float kLine = 22;
    constexpr int kUsualCell = 160;
    const Model& model = context_.model();
    const auto columns = static_cast<int>(methods_.size()) + 1;
    const auto rows = static_cast<int>(rows_.size());
    const float aspect = 1.0F * model.input_size().width / model.input_size().height;

    Page sheet{style.size.value_or(
                   PictureSize{std::max(kUsualCell * columns, FigureStyle::kSmallest.width), 0}),
               style.is_clear};
    float width = (sheet.body().width + kGap) / columns - kGap;
    const float notes = warnings_.empty() ? 0 : kLine;
    if (!style.size)
        sheet.size.height = static_cast<int>(
            std::ceil(rows * (width / aspect + kLine) + 2 * kLine + notes - sheet.body().height));
    std::vector facts{model.card.title};
    if (!cam_layers_.empty())
        facts.push_back(fmt::format("CAMs at {}", fmt::join(cam_layers_, ", ")));
    if (!aim_.ablations.empty()) facts.emplace_back("with channels changed");
    sheet.add_heading(style.title.value_or("Where it looked, by method"), facts);

    Rect rest = sheet.body();
    if (!warnings_.empty()) {
        const std::string others =
            warnings_.size() > 1
                ? fmt::format("{} cells have no map, such as that of ", warnings_.size())
                : "No map of ";
        sheet.add_text(rest.cut_bottom(kLine),
                       {.words = others + warnings_.front(), .ink = page::kMuted});
    }
    sheet.add_colour_bar(rest.cut_bottom(kLine), {}, "Share of the range below each map");
    Rect titles = rest.cut_top(kLine);
    width = std::min(width, (rest.height / rows - kLine) * aspect);
    if (width < 8) throw InputError(fmt::format("{} rows of pictures need a larger figure", rows));
    sheet.add_text(titles.cut_left(width, kGap),
                   {.words = "Input", .size = 16, .align = 0.5F, .is_bold = true});
    for (const ExplainMethod* method : methods_)
        sheet.add_text(
            titles.cut_left(width, kGap),
            {.words = std::string(method->title), .size = 16, .align = 0.5F, .is_bold = true});
    for (const Row& row : rows_) {
        Rect line = rest.cut_top(width / aspect + kLine);
        const auto add = [&](const Cell& cell, const page::Ink& ink) {
            Rect place = line.cut_left(width, kGap);
            sheet.add_text(place.cut_bottom(kLine),
                           {.words = cell.caption, .ink = ink, .align = 0.5F});
            if (cell.image.samples.empty()) return;
            sheet.add(page::Raster{place.fit(1.0F * cell.image.width / cell.image.height),
                                   cell.image, cell.image.width <= 64});
        };
        add(row.first, page::kText);
        for (const Cell& cell : row.maps) add(cell, page::kMuted);
    }
    return sheet;
}

}  // namespace convscope
