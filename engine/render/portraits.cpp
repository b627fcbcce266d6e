#include "engine/render/portraits.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "engine/base/assets.hpp"
#include "engine/base/cache_limit.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/data/inputs.hpp"
#include "engine/image/codecs/codec.hpp"
#include "engine/image/transform.hpp"
#include "engine/model/input.hpp"
#include "engine/render/pictures.hpp"

namespace convscope {
namespace {

constexpr int kPreviewFormat = 1;
constexpr int kPreviewSteps = 48;
constexpr int kPatchPixels = 56;
constexpr int kLargestPreview = 160;
constexpr std::size_t kMostPortraits = 3000;
constexpr std::size_t kMostDecoded = 256;

/// A square within the input, of at most half its side if the layer has maps.
Region patch_region(const Graph& graph, TensorId layer, int position) {
    const MapLayout input = graph.tensors[Graph::kInput].layout();
    const Field field = centre_of_field(graph, layer, receptive_field(graph, layer, position));
    const int whole = std::min(input.height, input.width);
    const int most = graph.tensors[layer].layout().is_vector()
                         ? whole
                         : std::max(whole / 2, std::min(whole, 32));
    const double side = std::clamp(field.width(), 1, most);
    return {std::clamp((field.left + field.right + 1 - side) / 2, 0.0, input.width - side),
            std::clamp((field.top + field.bottom + 1 - side) / 2, 0.0, input.height - side), side,
            side};
}

}  // namespace

PortraitMaker::PortraitMaker(ExplainContext& context, std::vector<Path> photos,
                             std::vector<Ablation> ablations)
    : context_(context), photos_(std::move(photos)), ablations_(std::move(ablations)) {
    if (ablations_.empty())
        cache_ = cache_folder() / "previews" /
                 fmt::format("{}-{:016x}", kPreviewFormat, fingerprint_of(context.model(), {}));
    mark_as_used(cache_);
}

bool PortraitMaker::advance(const PortraitWishes& wishes) {
    if (portraits_.size() > kMostPortraits + wishes.channels.size()) {
        const std::set<LayerChannel> wanted(wishes.channels.begin(), wishes.channels.end());
        std::erase_if(portraits_, [&](const auto& entry) { return !wanted.contains(entry.first); });
    }
    activity_.clear();
    return !wishes.channels.empty() &&
           ((wishes.patches && add_patches(wishes)) || (wishes.previews && add_previews(wishes)));
}

bool PortraitMaker::add_patches(const PortraitWishes& wishes) {
    constexpr int kChannelsInASlice = 8;
    context_.ablate(ablations_);
    if (!scan_) scan_.emplace(context_, photos_, ablations_.empty());
    if (scan_->advance()) {
        activity_ = fmt::format("Scanning photo {} of {}", format_count(scan_->scanned()),
                                format_count(scan_->file_count()));
        return true;
    }
    int added = 0;
    for (const LayerChannel& channel : wishes.channels) {
        std::shared_ptr<const Image>& patches = portraits_[channel].patches;
        if (patches) continue;
        patches = std::make_shared<Image>(patches_of(channel));
        if (++added == kChannelsInASlice) break;
    }
    return added > 0;
}

/// With no samples if it can no longer be read.
const Image& PortraitMaker::photo(int number) {
    if (decoded_.size() > kMostDecoded) decoded_.clear();
    const auto [entry, is_new] = decoded_.try_emplace(number);
    const Model& model = context_.model();
    try {
        if (is_new)
            entry->second =
                with_channels(picture_of(load_input(scan_.value().file(number), model), model), 3);
    } catch (const InputError&) {
        entry->second = {};
    }
    return entry->second;
}

Image PortraitMaker::patches_of(const LayerChannel& channel) {
    std::vector<Image> patches;
    for (const Peak& peak : scan_.value().index().best(channel.first, channel.second)) {
        if (patches.size() == 4) break;
        const Image& whole = photo(peak.file);
        if (whole.samples.empty()) continue;
        patches.push_back(resample(whole,
                                   patch_region(context_.graph(), channel.first, peak.position),
                                   kPatchPixels, kPatchPixels));
    }
    return patches.empty() ? Image{} : tiled(patches, 2, 2, 1);
}

Path PortraitMaker::preview_file(const LayerChannel& channel) const {
    return cache_ / fmt::format("{}-{}.png", channel.first, channel.second);
}

/// A file that is damaged is made again.
bool PortraitMaker::load_preview(const LayerChannel& channel) try {
    if (std::error_code ignored;
        cache_.empty() || !std::filesystem::exists(preview_file(channel), ignored))
        return false;
    Portrait& portrait = portraits_[channel];
    portrait.preview = std::make_shared<Image>(read_image(preview_file(channel)));
    portrait.is_preview_done = true;
    return true;
} catch (const InputError&) {
    return false;
}

bool PortraitMaker::add_previews(const PortraitWishes& wishes) {
    if (std::ranges::find_first_of(synthesised_, wishes.channels) == synthesised_.end())
        synthesis_.reset();
    std::vector<LayerChannel> lacking;
    for (const LayerChannel& channel : wishes.channels) {
        if (!portraits_[channel].is_preview_done && (synthesis_ || !load_preview(channel)))
            lacking.push_back(channel);
    }
    if (lacking.empty()) return false;
    activity_ = fmt::format("Synthesising, {} to go", format_count(std::ssize(lacking)));
    if (!synthesis_) {
        const TensorId layer = lacking.front().first;
        std::erase_if(lacking, [layer](const LayerChannel& each) { return each.first != layer; });
        std::vector<int> channels(lacking.size());
        std::ranges::transform(lacking, channels.begin(), &LayerChannel::second);
        synthesis_.emplace(SynthesisSetting{context_, ablations_, kPreviewSteps}, layer, channels);
        synthesised_.assign(lacking.begin(), lacking.begin() + synthesis_->canvas_count());
    }
    const bool has_more = synthesis_->advance();
    take_previews(!has_more);
    if (!has_more) synthesis_.reset();
    return true;
}

void PortraitMaker::take_previews(bool are_done) {
    const std::vector<Tensor> inputs = synthesis_.value().pictures();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        Image image = with_channels(picture_of(inputs[i], context_.model()), 3);
        // The rim of a cell lies under no place that counts.
        if (const int rim = std::min(image.width, image.height) / 8;
            image.width < context_.model().input_size().width)
            image = cropped(image, {rim, rim, image.height - rim - 1, image.width - rim - 1}, 0);
        if (const int side = std::min({image.width, image.height, kLargestPreview});
            image.width > side || image.height > side)
            image = cover(image, side, side);
        Portrait& portrait = portraits_[synthesised_[i]];
        portrait.preview = std::make_shared<Image>(std::move(image));
        portrait.is_preview_done = are_done;
        if (!are_done || cache_.empty()) continue;
        try {
            if (!is_folder(cache_)) {
                make_private_folder(cache_);
                prune_cache(cache_.parent_path(), "");
            }
            write_png(preview_file(synthesised_[i]), *portrait.preview);
        } catch (const InputError&) {
            cache_.clear();  // That costs only time.
        }
    }
}

}  // namespace convscope
