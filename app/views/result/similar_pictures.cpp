#include "app/views/result/similar_pictures.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/model/input.hpp"

namespace convscope::app {

SimilarPictures::SimilarPictures(const ViewContext& context)
    : context_(context),
      thumbnails_(context.document.scheduler()),
      task_(context.document.scheduler()) {
    task_.on_news = [this] {
        if (!task_.result().first.empty()) embeddings_.insert(task_.result());
    };
}

/// The chosen picture, and then the open one's block of its folder. The Data view takes a whole
/// set.
std::vector<Path> SimilarPictures::neighbours() const {
    constexpr int kMost = 24;
    const Playlist& playlist = context_.document.playlist();
    const int first = playlist.position() / kMost * kMost;
    std::vector<Path> files(playlist.files().begin() + first,
                            playlist.files().begin() + std::min(first + kMost, playlist.size()));
    if (const std::optional<Path>& chosen = context_.selection.task.similar_to) {
        std::erase(files, *chosen);
        files.insert(files.begin(), *chosen);
    }
    return files;
}

void SimilarPictures::update(bool is_shown) {
    const std::shared_ptr<const Scene>& scene = context_.document.scene();
    TaskSelection& task = context_.selection.task;
    if (const std::pair network(scene->loaded, scene->edits.ablations);
        std::exchange(network_, network) != network) {
        task_.reset();
        embeddings_.clear();
    }
    const bool is_wanted = scene->model().task == convscope::Task::Embed && !scene->prompt &&
                           (is_shown || task.similar_to);
    std::vector<Path> files = is_wanted ? neighbours() : std::vector<Path>{};
    if (!is_shown) files.resize(std::min<std::size_t>(files.size(), 1));
    thumbnails_.want(is_shown ? files : std::vector<Path>{});
    const auto chosen = embeddings_.find(task.similar_to.value_or(""));
    task.other_embedding = chosen == embeddings_.end() ? Floats{} : chosen->second;
    if (files.empty()) return task_.reset();
    task_.request(files, [&] {
        const auto left = std::make_shared<std::vector<Path>>(files.rbegin(), files.rend());
        std::erase_if(*left, [this](const Path& file) { return embeddings_.contains(file); });
        return [left, loaded = scene->loaded, runner = scene->runner,
                ablations = scene->edits.ablations](const TaskControl&) -> Task::Step {
            if (left->empty()) return {};
            const Model& model = loaded->model;
            Embedded made(left->back(), {});
            left->pop_back();
            try {
                made.second =
                    embedding_in(model, runner->run(load_input(made.first, model).values, ablations)
                                            ->read(embedding_tensor(model))
                                            .values);
            } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it is left out
            }
            return {std::move(made), !left->empty()};
        };
    });
}

namespace {

void label_and_choose(Frame& frame, Rect cell, const Rect& tile, const Touch& touch,
                      const std::pair<float, Path>& ranked) {
    Ui& ui = frame.ui;
    const auto& [similarity, file] = ranked;
    const bool is_chosen = frame.selection.task.similar_to == file;
    if (is_chosen || touch.hovered)
        ui.outline(tile, is_chosen ? ui.colours.accent : ui.colours.text, 2, 1);
    ui.text(cell.cut_top(ui.px(17)), fmt::format("{:.3f}", similarity), Font::Strong,
            ui.colours.text, Align::Centre);
    ui.text(cell.cut_top(ui.px(14)), file.filename().native(), Font::Small, ui.colours.muted,
            Align::Centre);
    if (touch.hovered)
        ui.tooltip(file.filename().native(), "Click to make the similarity to it the target.");
    if (!touch.clicked) return;
    frame.selection.task.similar_to = is_chosen ? std::nullopt : std::optional(file);
    frame.selection.class_index.reset();
}

}  // namespace

void SimilarPictures::draw(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    std::vector<std::pair<float, Path>> ranked;
    for (const Path& file : neighbours()) {
        const auto found = embeddings_.find(file);
        if (found == embeddings_.end() || found->second.empty() ||
            (file == frame.scene.input && !frame.scene.live))
            continue;
        const float similarity = cosine_similarity(frame.scene.result->embedding, found->second);
        if (std::isfinite(similarity)) ranked.emplace_back(similarity, file);
    }
    std::ranges::sort(ranked, std::greater{});
    if (ranked.empty())
        ui.text(area,
                is_busy() ? "Running the other pictures…"
                          : "There are no other pictures in its folder.",
                Font::Body, ui.colours.muted, Align::Centre);
    const float gap = ui.px(kPadding);
    const float caption = ui.px(38);
    const int count = static_cast<int>(neighbours().size());
    int columns = 1;
    const auto side_in = [&](int across) { return std::floor((area.width + gap) / across - gap); };
    while (columns < count &&
           (side_in(columns) + caption) * kernels::divide_up(count, columns) > area.height)
        ++columns;
    const float side = std::min(side_in(columns), area.height - caption);
    for (int i = 0; i < std::ssize(ranked); ++i) {
        const auto& [similarity, file] = ranked[i];
        const int row = i / columns;
        Rect cell{area.left + i % columns * (side + gap), area.top + row * (side + caption), side,
                  side + caption};
        const std::string id = fmt::format("similar.{}", i);
        const Touch touch = ui.area(id, cell);
        const Rect tile = cell.cut_top(side, ui.px(2));
        ui.fill(tile, ui.colours.control, 2);
        if (const std::shared_ptr<const Image> image = thumbnails_.find(file);
            image && !image->samples.empty())
            Painter::picture(tile,
                             frame.textures[id].get(image, {}, Sampling::Smooth,
                                                    [&]() -> const Image& { return *image; }));
        label_and_choose(frame, cell, tile, touch, {similarity, file});
    }
}

}  // namespace convscope::app
