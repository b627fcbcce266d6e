// Scored sets on the disk; docs/formats.md describes the file.
#pragma once

#include "engine/data/batch_runner.hpp"
#include "engine/data/scores.hpp"

namespace convscope {

/// Named after all that the scores depend on, this very program included.
Path score_cache_file(const Model& model, const Dataset& dataset, const PassOptions& options,
                      std::optional<TensorId> layer);

/// Also removes the files that were used longest ago, once the folder is over its limit.
void write_scores(const Path& file, const Scores& scores);

/// Fills `scores` and its `arrays`, which come with their sizes. Returns false if the file is
/// missing, damaged or of another format.
bool read_scores(const Path& file, int classes, Scores& scores, Scores::Arrays& arrays);

}  // namespace convscope
