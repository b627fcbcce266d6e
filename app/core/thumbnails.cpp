#include "app/core/thumbnails.hpp"

#include <algorithm>

#include "engine/graph/tensor_desc.hpp"
#include "engine/image/codecs/codec.hpp"
#include "engine/image/preprocess.hpp"
#include "engine/image/transform.hpp"
#include "engine/io/npy.hpp"

namespace convscope::app {
namespace {

/// In its own range, as there is no model to say how it was normalised. Empty if it is no picture.
Image tensor_picture(const Path& file) {
    Tensor tensor = decode_npy(read_file(file)).tensor;
    if (tensor.shape.size() == 2 || tensor.shape.size() == 3)
        tensor.shape.insert(tensor.shape.begin(), 4 - tensor.shape.size(), 1);
    for (const bool is_channels_last : {false, true}) {
        const TensorDesc info =
            TensorDesc::of(tensor.shape, is_channels_last && tensor.shape.size() == 4);
        if (!info.is_picture() || tensor.values.empty() || info.layout().height == 1) continue;
        const auto [low, high] = std::ranges::minmax(tensor.values);
        const float scale = high > low ? 255 / (high - low) : 255;
        return fed_picture(
            info.in_stored_order(std::move(tensor)),
            {.mean = std::vector(3, -low * scale), .deviation = std::vector(3, scale)});
    }
    return {};
}

Image thumbnail_of(const Path& file) try {
    constexpr int kSide = 160;
    const Image picture =
        extension_of(file) == ".npy" ? tensor_picture(file) : read_image(file, SampleRange::each());
    return picture.samples.empty() ? picture : cover(picture, kSide, kSide);
} catch (const std::runtime_error&) {
    return {};  // Opening it says why.
}

}  // namespace

Thumbnails::Thumbnails(Scheduler& scheduler) : task_(scheduler, worker_) {
    task_.on_news = [this] {
        if (task_.result().second) pictures_.insert(task_.result());
    };
}

void Thumbnails::want(std::vector<Path> files) {
    constexpr std::size_t kMostKept = 256;
    if (task_.key() == files) return;
    if (pictures_.size() > kMostKept) {
        std::erase_if(pictures_, [&](const auto& entry) {
            return std::ranges::count(files, entry.first) == 0;
        });
    }
    const auto left = std::make_shared<std::vector<Path>>(files.rbegin(), files.rend());
    std::erase_if(*left, [this](const Path& file) { return pictures_.contains(file); });
    task_.request(std::move(files), [&] {
        return [left](const TaskControl&) -> Task::Step {
            if (left->empty()) return {};
            const Path file = left->back();
            left->pop_back();
            return {Loaded(file, std::make_shared<const Image>(thumbnail_of(file))),
                    !left->empty()};
        };
    });
}

std::shared_ptr<const Image> Thumbnails::find(const Path& file) const {
    const auto found = pictures_.find(file);
    return found == pictures_.end() ? nullptr : found->second;
}

}  // namespace convscope::app
