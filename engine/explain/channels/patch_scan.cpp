#include "engine/explain/channels/patch_scan.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/data/inputs.hpp"
#include "engine/graph/structure.hpp"
#include "engine/image/codecs/idx_pictures.hpp"
#include "engine/model/input.hpp"

namespace convscope {
namespace {

constexpr int kPhotosInABatch = 32;
constexpr auto kSaveEvery = std::chrono::seconds(2);
// The cache holds a file's number as a float.
constexpr std::size_t kMostPhotos = 1 << 24;
// With fewer photos than this, each may give several patches; otherwise one, for variety.
constexpr int kPlentyOfPhotos = 2 * PatchIndex::kPlaces;

std::vector<Path> photos_to_scan(const Model& model, const std::vector<Path>& photos) {
    if (photos.empty()) return samples_for(model);
    for (const Path& path : photos) {
        if (!is_folder(path)) require_readable(file_holding(path));
    }
    std::vector<Path> files = expand_inputs(photos);
    if (files.size() > kMostPhotos)
        throw InputError(fmt::format("a scan takes at most {} photos", kMostPhotos));
    return files;
}

/// Suppresses the values within a sixth of the map of `position`, so the next peak is elsewhere.
void blank_around(std::span<float> map, const MapLayout& layout, int position) {
    const int reach = std::max(1, std::max(layout.height, layout.width) / 6);
    const int column = position % layout.width;
    const int row = position / layout.width;
    for (int y = std::max(row - reach, 0); y <= std::min(row + reach, layout.height - 1); ++y) {
        for (int x = std::max(column - reach, 0); x <= std::min(column + reach, layout.width - 1);
             ++x) {
            map[y * layout.width + x] = NAN;
        }
    }
}

}  // namespace

PatchScan::PatchScan(ExplainContext& context, const std::vector<Path>& photos, bool uses_cache,
                     std::optional<TensorId> negated)
    : context_(context),
      files_(photos_to_scan(context.model(), photos)),
      cache_(patch_cache_file(context.model(), files_)),
      index_(context.graph()),
      negated_(negated) {
    if (!uses_cache || negated) {
        cache_.clear();
    } else if (!index_.load(cache_, context_.graph(), file_count())) {
        cache_trouble_ = set_aside(cache_);
    }
    is_from_cache_ = index_.files_done > 0;
    to_retry_ = index_.unreadable;
    scanned_ = index_.files_done - static_cast<int>(to_retry_.size());
}

bool PatchScan::advance() {
    const std::vector<int> batch = next_batch();
    if (batch.empty()) {
        if (std::ssize(index_.unreadable) == file_count())
            throw InputError("no photo could be read; " + skipped_.front());
        return false;
    }
    scan(batch);
    scanned_ += static_cast<int>(batch.size());
    if (scanned_ == file_count() || Clock::now() - saved_at_ > kSaveEvery) save();
    return true;
}

GradientPass& PatchScan::pass() {
    return context_.for_batches(kPhotosInABatch, {});
}

/// Takes first the files that an earlier scan could not read, then those it did not reach.
std::vector<int> PatchScan::next_batch() {
    if (scanned_ == file_count()) return {};
    const int size = pass().plan().batch;
    const auto end = to_retry_.begin() + std::min<int>(size, std::ssize(to_retry_));
    std::vector<int> batch(to_retry_.begin(), end);
    to_retry_.erase(to_retry_.begin(), end);
    for (int file = index_.files_done; file < file_count() && std::ssize(batch) < size; ++file)
        batch.push_back(file);
    return batch;
}

void PatchScan::scan(std::span<const int> batch) {
    GradientPass& pass = this->pass();
    const auto count = static_cast<int>(batch.size());
    inputs_.resize(count * context_.model().input().count(), 0.0F);
    const auto errors = load_in_parallel(
        count, [&](int item) { return load_input(files_[batch[item]], context_.model()); },
        inputs_);
    std::vector<Photo> readable;
    for (int item = 0; item < count; ++item) {
        try {
            if (errors[item]) std::rethrow_exception(errors[item]);
            readable.push_back({item, batch[item]});
        } catch (const InputError& error) {
            skipped_.emplace_back(error.what());
        }
    }
    if (!readable.empty()) offer_all(pass, count, readable);
    for (int item = 0; item < count; ++item) {
        std::erase(index_.unreadable, batch[item]);
        if (errors[item]) index_.unreadable.push_back(batch[item]);
        has_news_ |= !errors[item] || batch[item] >= index_.files_done;
    }
    index_.files_done = std::max(index_.files_done, std::ranges::max(batch) + 1);
}

void PatchScan::offer_all(GradientPass& pass, int items, std::span<const Photo> readable) {
    pass.forward(inputs_);
    if (negated_) {
        const TensorId logit = *negated_;
        scale_values(pass.execution(), pass.plan().offsets[logit],
                     {1, static_cast<int>(pass.plan().count(logit))}, -1);
    }
    for (TensorId tensor = 0; tensor < context_.graph().tensor_count(); ++tensor) {
        if (context_.graph().tensors[tensor].layout().is_vector()) {
            offer_units(pass, tensor, readable);
        } else {
            offer_peaks(pass, tensor, items, readable);
        }
    }
}

/// A rectified channel that is zero all over a photo has not fired at all.
float PatchScan::floor_of(TensorId tensor) const {
    return context_.graph().tensors[tensor].is_signed || negated_ ? -INFINITY : 0;
}

void PatchScan::offer_units(const GradientPass& pass, TensorId tensor,
                            std::span<const Photo> readable) {
    const int units = context_.graph().tensors[tensor].layout().channels;
    const Floats values = pass.values(tensor);
    const float floor = floor_of(tensor);
    for (const auto& [item, file] : readable) {
        for (int unit = 0; unit < units; ++unit) {
            const float value = values[item * units + unit];
            if (value > floor && std::isfinite(value)) index_.offer(tensor, unit, {value, file, 0});
        }
    }
}

void PatchScan::offer_peaks(GradientPass& pass, TensorId tensor, int items,
                            std::span<const Photo> readable) {
    const TensorDesc& info = context_.graph().tensors[tensor];
    const MapLayout layout = info.layout();
    std::vector<MapRegion> regions{
        region_of(pass.plan(), tensor, (info.tokens ? 1 : items) * layout.channels)};
    for (int item = 1; item < items && info.tokens; ++item)
        regions.push_back(region_of(pass.plan(), tensor, layout.channels, item));
    const std::span<const ChannelStatistics> statistics = pass.statistics().read(regions);
    const int each = std::min((kPlentyOfPhotos - 1) / file_count() + 1, PatchIndex::kPlaces);
    Floats maps = each > 1 ? info.as_maps(pass.values(tensor)) : Floats{};
    const float floor = floor_of(tensor);
    for (const auto& [item, file] : readable) {
        for (int channel = 0; channel < layout.channels; ++channel) {
            const int map = item * layout.channels + channel;
            ChannelStatistics left = statistics[map];
            for (int taken = 1; left.non_finite < layout.plane() && left.max > floor; ++taken) {
                index_.offer(tensor, channel, {left.max, file, left.peak});
                if (taken == each) break;
                const auto values =
                    std::span(maps).subspan(std::size_t{1} * map * layout.plane(), layout.plane());
                blank_around(values, layout, left.peak);
                kernels::cpu::channel_statistics(values.data(), 1, layout.plane(), &left);
            }
        }
    }
}

void PatchScan::start_again() {
    index_ = PatchIndex(context_.graph());
    is_from_cache_ = false;
    scanned_ = 0;
    skipped_.clear();
}

/// A cache that cannot be written costs only time, so the scan goes on without it.
void PatchScan::save() noexcept try {
    if (cache_.empty() || !has_news_) return;
    has_news_ = false;
    saved_at_ = Clock::now();
    index_.save(cache_);
} catch (const std::exception& error) {
    cache_trouble_ = std::string("the scan is not cached: ") + error.what();
}

Field centre_of_field(const Graph& graph, TensorId tensor, const Field& field) {
    constexpr int kSmallestTrimmed = 64;
    const bool has_rim = field.width() >= kSmallestTrimmed && placement_on_input(graph, tensor);
    // In the deepest networks the field is many times the input's size.
    const MapLayout input = graph.tensors[Graph::kInput].layout();
    const int down =
        std::max(has_rim ? field.height() / 4 : 0, (field.height() - input.height) / 2);
    const int across = std::max(has_rim ? field.width() / 4 : 0, (field.width() - input.width) / 2);
    return {field.top + down, field.left + across, field.bottom - down, field.right - across};
}

}  // namespace convscope
