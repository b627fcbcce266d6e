#include "app/core/thumbnails.hpp"

#include <algorithm>

#include "engine/image/codecs/codec.hpp"
#include "engine/image/transform.hpp"

namespace convscope::app {
namespace {

Image thumbnail_of(const Path& file) try {
    constexpr int kSide = 160;
    return cover(read_image(file, SampleRange::each()), kSide, kSide);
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
