#include "app/gfx/atlas.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/common/scalar.hpp"

namespace convscope::app {

Atlas::Atlas(bool allow_interop, int page_rows)
    : allow_interop_(allow_interop), page_rows_(page_rows) {}

void Atlas::show(const std::shared_ptr<const Snapshot>& snapshot) {
    if (snapshot == shown_) return;
    // An upload that fails is not tried again at every frame.
    const std::shared_ptr<const Snapshot> before = std::exchange(shown_, snapshot);
    if (!uploader_ || &before->plan() != &snapshot->plan()) {
        uploader_.reset();
        lay_out(snapshot->plan());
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

void Atlas::lay_out(const Plan& plan) {
    constexpr std::int64_t kRow = Plan::kArenaRow;
    GLint most_rows = 0;
    glGetIntegerv(GL_MAX_TEXTURE_SIZE, &most_rows);
    std::vector<TensorId> by_offset(plan.offsets.size());
    std::iota(by_offset.begin(), by_offset.end(), 0);
    std::ranges::stable_sort(by_offset, {}, [&](TensorId tensor) { return plan.offsets[tensor]; });

    pages_.clear();
    places_.assign(by_offset.size(), std::nullopt);
    std::vector<int> page_of(by_offset.size(), -1);
    for (const TensorId tensor : by_offset) {
        const std::int64_t first = plan.offsets[tensor] / kRow;
        const std::int64_t end =
            kernels::divide_up(plan.offsets[tensor] + plan.count(tensor), kRow);
        if (plan.count(tensor) == 0 || end - first > most_rows) continue;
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
                           static_cast<int>(plan.offsets[tensor] - page.first_row * kRow)};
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
