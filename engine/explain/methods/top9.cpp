// Scans photos for each channel's top activations, and shows nine with their deconvnet maps.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <iterator>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/data/inputs.hpp"
#include "engine/explain/backprop.hpp"
#include "engine/explain/methods/patch_index.hpp"
#include "engine/graph/structure.hpp"
#include "engine/image/codecs/idx_pictures.hpp"
#include "engine/model/input.hpp"

namespace convscope::methods {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kPhotosInABatch = 32;
constexpr auto kSaveEvery = std::chrono::seconds(2);
// The cache holds a file's number as a float.
constexpr std::size_t kMostPhotos = 1 << 24;
// With fewer photos than this, each may give several patches; otherwise one, for variety.
constexpr int kPlentyOfPhotos = 2 * PatchIndex::kPlaces;

std::vector<Path> photos_to_scan(const Model& model, const ExplainRequest& request) {
    if (request.photos.empty()) return samples_for(model);
    for (const Path& path : request.photos) {
        if (!is_folder(path)) require_readable(file_holding(path));
    }
    std::vector<Path> files = expand_inputs(request.photos);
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

struct Photo {
    int item = 0;  ///< Its place in the batch.
    int file = 0;
};

class Top9Job final : public ExplainJob {
public:
    explicit Top9Job(const ExplainCall& call)
        : ExplainJob(call.result({}, Gallery{})),
          gallery_(std::get<Gallery>(result_.kind)),
          context_(call.context),
          files_(photos_to_scan(context_.model(), call.request)),
          cache_(patch_cache_file(context_.model(), files_)),
          index_(context_.graph()),
          direction_(call.target.weights[0] < 0 ? -1 : 1) {
        result_.progress = 0;
        // The cache holds the largest values of the unablated network, and is no use for others.
        if (!call.request.uses_cache || !call.request.ablations.empty() || direction_ < 0) {
            cache_.clear();
        } else if (!index_.load(cache_, context_.graph(), file_count())) {
            gallery_.cache_trouble = set_aside(cache_);
        }
        is_from_cache_ = index_.files_done > 0;
        to_retry_ = index_.unreadable;
        gallery_.photos_scanned = index_.files_done - static_cast<int>(to_retry_.size());
    }

    ~Top9Job() override { save(); }

    bool advance() override {
        if (const std::vector<int> batch = next_batch(); !batch.empty()) {
            scan(batch);
            gallery_.photos_scanned += static_cast<int>(batch.size());
            result_.progress = 0.99 * gallery_.photos_scanned / file_count();
            if (gallery_.photos_scanned == file_count() || Clock::now() - saved_at_ > kSaveEvery)
                save();
            return true;
        }
        if (std::ssize(index_.unreadable) == file_count())
            throw InputError("no photo could be read; " + gallery_.skipped.front());
        const Unit& unit = result_.unit;
        const std::vector<Peak> peaks = index_.best(unit.tensor, unit.channel);
        if (gallery_.patches.size() < peaks.size() && !add_patch(peaks[gallery_.patches.size()])) {
            start_again();
            return true;
        }
        result_.progress = gallery_.patches.size() < peaks.size() ? 0.99 : 1;
        return result_.progress < 1;
    }

private:
    int file_count() const { return static_cast<int>(files_.size()); }

    GradientPass& pass() { return context_.for_batches(kPhotosInABatch, {}); }

    /// Takes first the files that an earlier scan could not read, then those it did not reach.
    std::vector<int> next_batch() {
        if (gallery_.photos_scanned == file_count()) return {};
        const int size = pass().plan().batch;
        const auto end = to_retry_.begin() + std::min<int>(size, std::ssize(to_retry_));
        std::vector<int> batch(to_retry_.begin(), end);
        to_retry_.erase(to_retry_.begin(), end);
        for (int file = index_.files_done; file < file_count() && std::ssize(batch) < size; ++file)
            batch.push_back(file);
        return batch;
    }

    void scan(std::span<const int> batch) {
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
                gallery_.skipped.emplace_back(error.what());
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

    void offer_all(GradientPass& pass, int items, std::span<const Photo> readable) {
        pass.forward(inputs_);
        if (direction_ < 0) {
            const TensorId logit = result_.unit.tensor;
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
    float floor_of(TensorId tensor) const {
        return context_.graph().tensors[tensor].is_signed || direction_ < 0 ? -INFINITY : 0;
    }

    void offer_units(const GradientPass& pass, TensorId tensor, std::span<const Photo> readable) {
        const int units = context_.graph().tensors[tensor].layout().channels;
        const Floats values = pass.values(tensor);
        const float floor = floor_of(tensor);
        for (const auto& [item, file] : readable) {
            for (int unit = 0; unit < units; ++unit) {
                const float value = values[item * units + unit];
                if (value > floor && std::isfinite(value))
                    index_.offer(tensor, unit, {value, file, 0});
            }
        }
    }

    void offer_peaks(GradientPass& pass, TensorId tensor, int items,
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
                    const auto values = std::span(maps).subspan(
                        std::size_t{1} * map * layout.plane(), layout.plane());
                    blank_around(values, layout, left.peak);
                    kernels::cpu::channel_statistics(values.data(), 1, layout.plane(), &left);
                }
            }
        }
    }

    /// Returns false if a cached peak is not found, as when its file has become unreadable or is
    /// decoded differently.
    bool add_patch(const Peak& peak) {
        Unit unit = result_.unit;
        unit.position = peak.position;
        Tensor input;
        try {
            input = load_input(files_[peak.file], context_.model());
        } catch (const InputError&) {
            if (is_from_cache_) return false;
            throw;
        }
        const Floats values = context_.with_input(input.values).channel(unit.tensor, unit.channel);
        if (is_from_cache_ && std::abs(values[unit.position] - peak.activation) >
                                  0.02F * largest_finite_magnitude(values)) {
            return false;
        }
        gallery_.patches.push_back({files_[peak.file], peak.activation,
                                    receptive_field(context_.graph(), unit.tensor, unit.position),
                                    input, deconv(context_, input, unit, direction_)});
        return true;
    }

    void start_again() {
        index_ = PatchIndex(context_.graph());
        is_from_cache_ = false;
        gallery_.photos_scanned = 0;
        gallery_.patches.clear();
        gallery_.skipped.clear();
    }

    /// A cache that cannot be written costs only time, so the scan goes on without it.
    void save() noexcept try {
        if (cache_.empty() || !has_news_) return;
        has_news_ = false;
        saved_at_ = Clock::now();
        index_.save(cache_);
    } catch (const std::exception& error) {
        gallery_.cache_trouble = std::string("the scan is not cached: ") + error.what();
    }

    Gallery& gallery_;
    ExplainContext& context_;
    std::vector<Path> files_;
    Path cache_;
    PatchIndex index_;
    Floats inputs_;
    float direction_;  ///< -1 if the class's logit is a unit's negation.
    std::vector<int> to_retry_;
    bool is_from_cache_ = false;
    bool has_news_ = false;
    Clock::time_point saved_at_ = Clock::now();
};

std::unique_ptr<ExplainJob> start_top9(const ExplainCall& call) {
    return std::make_unique<Top9Job>(call);
}

}  // namespace

template <>
ExplainMethod describe<struct Top9>() {
    return {.name = "top9",
            .title = "Top 9",
            .summary = "The nine patches in a folder of photos that excite the channel most.",
            .question = Question::WhatAChannelLikes,
            .target = TargetKind::Channel,
            .input = ExplainInput::Photos,
            .start = start_top9};
}

}  // namespace convscope::methods
