#include "engine/explain/channels/patch_index.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"
#include "engine/data/inputs.hpp"
#include "engine/io/npz.hpp"

namespace convscope {
namespace {

constexpr float kFormat = 1;

bool is_index_below(float value, std::int64_t end) {
    return value >= 0 && value < static_cast<double>(end);
}

}  // namespace

PatchIndex::PatchIndex(const Graph& graph) {
    std::size_t count = 0;
    for (const TensorDesc& tensor : graph.tensors) {
        first_of_tensor_.push_back(count);
        count += std::size_t{kPlaces} * tensor.layout().channels;
    }
    peaks_.resize(count);
}

void PatchIndex::offer(TensorId tensor, int channel, const Peak& peak) {
    Peak* const first = &peaks_[first_of_tensor_[tensor] + std::size_t{kPlaces} * channel];
    const auto is_beaten = [&](const Peak& held) {
        return held.file < 0 || held.activation < peak.activation ||
               (held.activation == peak.activation && held.file > peak.file);
    };
    if (!is_beaten(first[kPlaces - 1])) return;
    Peak* const place = std::find_if(first, first + kPlaces, is_beaten);
    std::shift_right(place, first + kPlaces, 1);
    *place = peak;
}

std::vector<Peak> PatchIndex::best(TensorId tensor, int channel) const {
    const Peak* const first = &peaks_[first_of_tensor_[tensor] + std::size_t{kPlaces} * channel];
    return {first,
            std::find_if(first, first + kPlaces, [](const Peak& peak) { return peak.file < 0; })};
}

void PatchIndex::save(const Path& file) const {
    Tensor peaks{{std::ssize(peaks_), 3}, {}};
    for (const Peak& peak : peaks_) {
        peaks.values.insert(peaks.values.end(), {peak.activation, static_cast<float>(peak.file),
                                                 static_cast<float>(peak.position)});
    }
    make_private_folder(file.parent_path());
    write_npz(file, {{"format", {{}, {kFormat}}},
                     {"files_done", {{}, {static_cast<float>(files_done)}}},
                     {"unreadable",
                      {{std::ssize(unreadable)}, Floats(unreadable.begin(), unreadable.end())}},
                     {"peaks", peaks}});
}

bool PatchIndex::load(const Path& file, const Graph& graph, int file_count) try {
    if (std::error_code ignored; !std::filesystem::exists(file, ignored)) return true;
    auto arrays = read_npz(file);
    const Floats& done = arrays["files_done"].tensor.values;
    const Floats& skipped = arrays["unreadable"].tensor.values;
    const Floats& stored = arrays["peaks"].tensor.values;
    const auto is_file = [=](float value) { return is_index_below(value, file_count); };
    const Floats& format = arrays["format"].tensor.values;
    if (format.size() == 1 && format[0] > kFormat) return true;
    if (format != Floats{kFormat} || stored.size() != 3 * peaks_.size() || done.size() != 1 ||
        !is_index_below(done[0], file_count + 1) || !std::ranges::all_of(skipped, is_file)) {
        return false;
    }
    std::vector<Peak> peaks;
    for (const TensorDesc& tensor : graph.tensors) {
        const MapLayout layout = tensor.layout();
        for (int i = 0; i < kPlaces * layout.channels; ++i) {
            const float* row = &stored[3 * peaks.size()];
            if ((row[1] != -1 && !is_file(row[1])) || !is_index_below(row[2], layout.plane()))
                return false;
            peaks.push_back({row[0], static_cast<int>(row[1]), static_cast<int>(row[2])});
        }
    }
    peaks_ = std::move(peaks);
    files_done = static_cast<int>(done[0]);
    unreadable.assign(skipped.begin(), skipped.end());
    return true;
} catch (const FileError&) {
    return false;
}

Path patch_cache_file(const Model& model, std::span<const Path> files) {
    return cache_folder() / "top9" / fmt::format("{:016x}.npz", fingerprint_of(model, files));
}

}  // namespace convscope
