// What --predict says of a detector, a segmenter or an embedding.
#pragma once

#include "app/cli/console.hpp"
#include "app/cli/options/options.hpp"
#include "engine/model/tasks/task_result.hpp"

namespace convscope::app {

/// Throws an InputError if a flag is for another task than the model's.
void check_task_flags(const Options& options, const Model& model);

/// The embedding of --similar-to's picture. Empty without that flag.
Floats other_embedding(const Options& options, const Model& model);

/// The fields `boxes`, `segments` or `similarity`. `picture` is the size of what was fed, unless
/// that was a tensor.
Json task_fields(const Options& options, const Model& model, const TaskResult& result,
                 std::optional<PictureSize> picture, const Floats& other);

/// A line for each of those.
void print_task_fields(const Json& fields);

}  // namespace convscope::app
