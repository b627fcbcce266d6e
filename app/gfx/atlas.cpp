#include "app/gfx/atlas.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/common/scalar.hpp"

namespace convscope::app {

Atlas::Atlas(bool allow_interop, int page_rows)
    : allow_interop_(allow_interop), page_rows_(page_rows) {}

void Atlas::show(const std::shared_ptr<const Snapshot>& snapshot, float depth) {
    if (std::exchange(depth_, depth) == depth && snapshot == shown_) return;
    // An upload that fails is not tried again at every frame.
    const std::shared_ptr<const Snapshot> before = std::exchange(shown_, snapshot);
    const Plan& plan = snapshot->plan();
    const bool is_new_plan = !before || &before->plan() != &plan;
    if (plan.graph->tensors[Graph::kInput].layout().depth > 1)
        return show_slices(*snapshot, is_new_plan);
    if (!uploader_ || is_new_plan) {
        uploader_.reset();
        Extents extents;
        for (TensorId tensor = 0; tensor < plan.graph->tensor_count(); ++tensor)
            extents.emplace_back(plan.offsets[tensor], plan.count(tensor));
        lay_out(extents);
        choose_uploader(snapshot->plan().device);
    }
    try {
        uploader_->upload(*snapshot);
    } catch (const std::runtime_error& error) {
        if (!uses_interop()) throw;
        copy_through_host(error.what());
        uploader_->upload(*snapshot);
    }
}

void Atlas::show_slices(const Snapshot& snapshot, bool is_new_plan) {
    // A volume that was reshaped has no slices to choose from, and is left out if it is large.
    constexpr std::int64_t kMostWhole = 1 << 20;
    Extents extents;
    Floats values;
    for (TensorId tensor = 0; tensor < snapshot.graph().tensor_count(); ++tensor) {
        const TensorDesc& info = snapshot.graph().tensors[tensor];
        const MapLayout layout = info.layout();
        Floats own;
        if (layout.depth > 1) {
            own = snapshot.read_slice(tensor, layout.slice_at(depth_));
        } else if (info.count() <= kMostWhole || info.size_of(AxisRole::Depth)) {
            own = snapshot.read_item(tensor, 0);
        }
        extents.emplace_back(values.size(), own.size());
        values.insert(values.end(), own.begin(), own.end());
    }
    values.resize(values.size() + Plan::kArenaRow, 0.0F);
    if (is_new_plan) {
        uploader_.reset();
        lay_out(extents);
        why_copied_ = "only the slices on screen are copied";
    }
    for (const AtlasPage& page : pages_) page.fill(&values[page.first_row * Plan::kArenaRow]);
}

void Atlas::lay_out(const Extents& extents) {
    constexpr std::int64_t kRow = Plan::kArenaRow;
    GLint most_rows = 0;
    glGetIntegerv(GL_MAX_TEXTURE_SIZE, &most_rows);
    std::vector<TensorId> by_offset(extents.size());
    std::iota(by_offset.begin(), by_offset.end(), 0);
    std::ranges::stable_sort(by_offset, {}, [&](TensorId tensor) { return extents[tensor].first; });

    pages_.clear();
    places_.assign(by_offset.size(), std::nullopt);
    std::vector<int> page_of(by_offset.size(), -1);
    for (const TensorId tensor : by_offset) {
        const std::int64_t first = extents[tensor].first / kRow;
        const std::int64_t end =
            kernels::divide_up(extents[tensor].first + extents[tensor].second, kRow);
        if (extents[tensor].second == 0 || end - first > most_rows) continue;
        const auto fits = [&](const AtlasPage& page) {
            return end - page.first_row <= std::max(page.rows, std::min(page_rows_, most_rows));
        };
        if (pages_.empty() || !fits(pages_.back())) pages_.push_back({first});
        AtlasPage& page = pages_.back();
        page.rows = std::max(page.rows, static_cast<int>(end - page.first_row));
        page_of[tensor] = static_cast<int>(pages_.size()) - 1;
    }
    for (AtlasPage& page : pages_) page.texture = make_float_texture(Plan::kArenaRow, page.rows);

    for (const TensorId tensor : by_offset) {
        if (page_of[tensor] < 0) continue;
        const AtlasPage& page = pages_[page_of[tensor]];
        places_[tensor] = {page.texture.id(),
                           static_cast<int>(extents[tensor].first - page.first_row * kRow)};
    }
}

void Atlas::choose_uploader(DeviceKind device) {
    if (device != DeviceKind::Cuda) {
        copy_through_host("the network runs on the CPU");
    } else if (!allow_interop_) {
        copy_through_host("--no-interop was given");
    } else {
        try {
            uploader_ = make_interop_uploader(pages_);
            why_copied_.clear();
        } catch (const std::runtime_error& error) {
            copy_through_host(error.what());
        }
    }
}

void Atlas::copy_through_host(std::string why) {
    uploader_ = make_host_uploader(pages_);
    why_copied_ = std::move(why);
}

}  // namespace convscope::app
