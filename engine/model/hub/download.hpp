#pragma once

#include <chrono>
#include <functional>

#include "engine/model/hub/catalogue.hpp"

namespace convscope {

/// Is told how many bytes are here so far. Returning false stops the download.
using DownloadProgress = std::function<bool(std::int64_t bytes)>;

/// Is told of each wait for a busy server.
using DownloadPause = std::function<void(std::chrono::seconds)>;

/// Fetches the model into the cache, unless it is there and whole. It gets its name only once its
/// checksum is right; until then it is a partial file, from which the next call goes on.
/// Returns false if `progress` stopped it. Throws a MachineError that names the cause.
bool download(
    const HubModel& model, const DownloadProgress& progress,
    const DownloadPause& on_pause = [](std::chrono::seconds) {});

}  // namespace convscope
