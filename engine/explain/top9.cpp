// Scans photos for each channel's strongest patches, then projects the chosen channel's nine back.
#include <algorithm>
#include <chrono>
#include <cmath>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/explain/methods.hpp"
#include "engine/explain/patch_index.hpp"
#include "engine/graph/structure.hpp"
#include "engine/model/input.hpp"

namespace convscope {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kLargestBatch = 32;
constexpr auto kSaveEvery = std::chrono::seconds(2);
// The cache holds a file's number as a float.
constexpr std::size_t kMostPhotos = 1 << 24;
// With fewer photos than this, each may give several patches; with more, variety says more.
constexpr int kPlentyOfPhotos = 2 * PatchIndex::kPlaces;

void collect(const Path& path, std::vector<Path>& files) {
    std::vector<Path> pending{path};
    while (!pending.empty()) {
        const Path next = std::move(pending.back());
        pending.pop_back();
        if (!is_folder(next)) {
            if (next == path || looks_like_input(next)) files.push_back(next);
        } else if (next == path || !std::filesystem::is_symlink(next)) {
            const std::vector<Path> entries = list_folder(next);
            pending.insert(pending.end(), entries.rbegin(), entries.rend());
        }
    }
}

std::vector<Path> photos_to_scan(const Model& model, const Question& question) {
    if (question.photos.empty()) return samples_for(model);
    std::vector<Path> files;
    for (const Path& path : question.photos) {
        if (!is_folder(path)) require_readable(path);
        collect(path, files);
    }
    if (files.empty())
        throw FileError(question.photos.front(), "there are no images in this folder");
    if (files.size() > kMostPhotos)
        throw InputError(fmt::format("a scan takes at most {} photos", kMostPhotos));
    return files;
}

/// Blanks the values within a sixth of the map of `position`, so that the next peak is elsewhere.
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

class Top9 final : public Job {
public:
    Top9(Lab& lab, const Question& question)
        : lab_(lab),
          files_(photos_to_scan(lab.model(), question)),
          cache_(patch_cache_file(lab.model(), files_)),
          index_(lab.graph()) {
        answer_ = {.method = Method::Top9, .progress = 0, .class_index = question.class_index};
        answer_.unit = question.class_index
                           ? lab.logit(*question.class_index)
                           : Unit{question.layer.value(), question.channel.value()};
        if (question.uses_cache) {
            if (!index_.load(cache_, lab.graph(), file_count()))
                answer_.cache_trouble = set_aside(cache_);
        } else {
            cache_.clear();
        }
        answer_.photos_scanned = saved_files_ = index_.files_done;
        for (const int file : index_.unreadable)
            answer_.skipped.push_back(why_unreadable(files_[file]));
    }

    ~Top9() override { save(); }

    bool advance() override {
        if (index_.files_done < file_count()) {
            scan_batch();
            answer_.photos_scanned = index_.files_done;
            answer_.progress = 0.99 * index_.files_done / file_count();
            if (index_.files_done == file_count() || Clock::now() - saved_at_ > kSaveEvery) save();
            return true;
        }
        if (std::ssize(index_.unreadable) == file_count())
            throw InputError("no photo could be read; " + answer_.skipped.front());
        const Unit& unit = answer_.unit.value();
        const std::vector<Peak> peaks = index_.best(unit.tensor, unit.channel);
        if (answer_.patches.size() < peaks.size()) add_patch(peaks[answer_.patches.size()]);
        answer_.progress = answer_.patches.size() < peaks.size() ? 0.99 : 1;
        return answer_.progress < 1;
    }

    const Answer& answer() const override { return answer_; }

private:
    int file_count() const { return static_cast<int>(files_.size()); }

    std::string why_unreadable(const Path& file) const try {
        load_input(file, lab_.model());
        return file.string() + ": it could not be read when the folder was scanned";
    } catch (const InputError& error) {
        return error.what();
    }

    void scan_batch() {
        Workbench& bench = lab_.for_batches(kLargestBatch, {});
        const int first = index_.files_done;
        const int count = std::min(bench.plan().batch, file_count() - first);
        inputs_.resize(count * lab_.model().input().count(), 0.0F);
        const auto errors = load_in_parallel(
            count, [&](int item) { return load_input(files_[first + item], lab_.model()); },
            inputs_);
        bench.forward(inputs_);

        std::vector<int> readable;
        for (int item = 0; item < count; ++item) {
            if (!errors[item]) {
                readable.push_back(item);
                continue;
            }
            index_.unreadable.push_back(first + item);
            answer_.skipped.push_back(why_unreadable(files_[first + item]));
        }
        for (TensorId tensor = 0; tensor < lab_.graph().tensor_count(); ++tensor) {
            if (lab_.graph().tensors[tensor].layout().is_vector()) {
                offer_units(bench, tensor, readable);
            } else {
                offer_peaks(bench, tensor, count, readable);
            }
        }
        index_.files_done += count;
    }

    /// A rectified channel that is zero all over a photo has not fired at all.
    float floor_of(TensorId tensor) const {
        return lab_.graph().tensors[tensor].is_signed ? -INFINITY : 0;
    }

    void offer_units(const Workbench& bench, TensorId tensor, std::span<const int> readable) {
        const int units = lab_.graph().tensors[tensor].layout().channels;
        const Floats values = bench.values(tensor);
        const float floor = floor_of(tensor);
        for (const int item : readable) {
            for (int unit = 0; unit < units; ++unit) {
                const float value = values[item * units + unit];
                if (value > floor && std::isfinite(value))
                    index_.offer(tensor, unit, {value, index_.files_done + item, 0});
            }
        }
    }

    void offer_peaks(Workbench& bench, TensorId tensor, int items, std::span<const int> readable) {
        const MapLayout layout = lab_.graph().tensors[tensor].layout();
        const MapRegion region{bench.plan().offsets[tensor], items * layout.channels,
                               layout.plane()};
        const std::span<const ChannelStatistics> statistics =
            bench.arena().statistics({&region, 1});
        const int each = std::min((kPlentyOfPhotos - 1) / file_count() + 1, PatchIndex::kPlaces);
        Floats maps = each > 1 ? bench.values(tensor) : Floats{};
        const float floor = floor_of(tensor);
        for (const int item : readable) {
            for (int channel = 0; channel < layout.channels; ++channel) {
                const int map = item * layout.channels + channel;
                ChannelStatistics left = statistics[map];
                for (int taken = 1; left.non_finite < layout.plane() && left.max > floor; ++taken) {
                    index_.offer(tensor, channel, {left.max, index_.files_done + item, left.peak});
                    if (taken == each) break;
                    const auto values = std::span(maps).subspan(
                        std::size_t{1} * map * layout.plane(), layout.plane());
                    blank_around(values, layout, left.peak);
                    kernels::cpu::channel_statistics(values.data(), 1, layout.plane(), &left);
                }
            }
        }
    }

    void add_patch(const Peak& peak) {
        Unit unit = answer_.unit.value();
        unit.position = peak.position;
        const Tensor input = load_input(files_[peak.file], lab_.model());
        answer_.patches.push_back({files_[peak.file], peak.activation,
                                   receptive_field(lab_.graph(), unit.tensor, unit.position), input,
                                   deconv(lab_, input, unit)});
    }

    /// A cache that cannot be written costs only time, so the scan goes on without it.
    void save() noexcept try {
        if (cache_.empty() || index_.files_done == saved_files_) return;
        saved_files_ = index_.files_done;
        saved_at_ = Clock::now();
        index_.save(cache_);
    } catch (const std::exception& error) {
        answer_.cache_trouble = std::string("the scan is not cached: ") + error.what();
    }

    Lab& lab_;
    std::vector<Path> files_;
    Path cache_;
    PatchIndex index_;
    Floats inputs_;
    Answer answer_;
    int saved_files_ = 0;
    Clock::time_point saved_at_ = Clock::now();
};

}  // namespace

std::unique_ptr<Job> start_top9(Lab& lab, const Question& question) {
    return std::make_unique<Top9>(lab, question);
}

}  // namespace convscope
