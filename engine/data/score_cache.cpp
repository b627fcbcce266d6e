#include "engine/data/score_cache.hpp"

#include <algorithm>
#include <functional>

#include <fmt/format.h>
#include <sys/stat.h>

#include "engine/base/assets.hpp"
#include "engine/base/cache_limit.hpp"
#include "engine/base/errors.hpp"
#include "engine/data/inputs.hpp"
#include "engine/image/codecs/idx_pictures.hpp"
#include "engine/io/npz.hpp"

namespace convscope {
namespace {

constexpr float kScoresFormat = 1;
constexpr int kScoreColumns = 6;

/// The time of the last change of any kind, which unlike the modification time cannot be set.
std::string change_stamp(const Path& file) {
    struct stat facts{};
    stat(file.c_str(), &facts);
    return fmt::format("{}.{}", facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
}

}  // namespace

Path score_cache_file(const Model& model, const Dataset& dataset, const PassOptions& options,
                      std::optional<TensorId> layer) {
    std::string text = fmt::format(
        "{} {} {} {} {} {} {} {} {}", fingerprint_of(model, dataset.files), model.output(),
        static_cast<int>(model.card.output), model.gives_classes(), layer.value_or(-1),
        static_cast<int>(options.device), static_cast<int>(options.precision),
        change_stamp("/proc/self/exe"), fmt::join(dataset.labels, ","));
    // Placeholders may equal a stated preprocessing, and must not give its results.
    text += fmt::format(" {} {}", model.unstated.values.has_value(), model.unstated.fit);
    for (const auto& [tensor, channel, factor] : options.ablations)
        text += fmt::format(" {}:{}={}", tensor, channel, factor);
    for (const Path& file : dataset.files) text += change_stamp(file_holding(file));
    return cache_folder() / "scores" / fmt::format("{:016x}.npz", std::hash<std::string>{}(text));
}

void write_scores(const Path& file, const Scores& scores) {
    Tensor rows{{scores.done, kScoreColumns}, {}};
    for (const ScoreRow& row : scores.rows()) {
        rows.values.insert(
            rows.values.end(),
            {row.is_read ? 1.0F : 0.0F, static_cast<float>(row.predicted), row.confidence,
             row.is_in_top5 ? 1.0F : 0.0F, row.label_confidence, row.loss});
    }
    const auto width = std::ssize(scores.channels);
    Tensor channels{{width, 2}, {}};
    for (const auto& [active, saturated] : scores.channels) {
        channels.values.insert(channels.values.end(),
                               {static_cast<float>(active), static_cast<float>(saturated)});
    }
    make_private_folder(file.parent_path());
    write_npz(file, FileKind::Arrays, [&](const AppendTensor& append) {
        append("format", {{}, {kScoresFormat}});
        append("rows", rows);
        append("channels", channels);
        // In parts, so that the features are not held twice.
        constexpr int kRowsAtOnce = 1024;
        for (int first = 0; first < scores.done; first += kRowsAtOnce) {
            const int count = std::min(kRowsAtOnce, scores.done - first);
            const float* const start = scores.features_of(first).data();
            append("features", {{count, width}, Floats(start, start + count * width)});
        }
    });
    prune_cache(file.parent_path(), ".npz");
}

bool read_scores(const Path& file, int classes, Scores& scores, Scores::Arrays& arrays) try {
    auto stored = read_npz(file);
    const Tensor& rows = stored["rows"].tensor;
    const Floats& features = stored["features"].tensor.values;
    const Floats& channels = stored["channels"].tensor.values;
    const std::size_t done = rows.values.size() / kScoreColumns;
    if (stored["format"].tensor.values != Floats{kScoresFormat} || done > arrays.rows.size() ||
        channels.size() != 2 * scores.channels.size() ||
        features.size() != done * scores.channels.size())
        return false;
    for (std::size_t i = 0; i < done; ++i) {
        const float* const row = &rows.values[i * kScoreColumns];
        const bool is_class = row[1] >= -1 && row[1] < static_cast<float>(classes);
        if (!is_class) return false;
        arrays.rows[i] = {row[0] != 0, static_cast<int>(row[1]), row[2], row[3] != 0, row[4],
                          row[5]};
    }
    std::ranges::copy(features, arrays.features.begin());
    for (std::size_t i = 0; i < scores.channels.size(); ++i)
        scores.channels[i] = {channels[2 * i], channels[2 * i + 1]};
    scores.done = static_cast<int>(done);
    mark_as_used(file);
    return true;
} catch (const FileError&) {
    return false;
}

}  // namespace convscope
