// What a command may write over.
#pragma once

#include <optional>

#include "app/cli/options/options.hpp"
#include "engine/io/mark.hpp"

namespace convscope::app {

struct Output {
    Path file;
    FileKind kind = FileKind::Report;
};

/// None for a command that writes no file, or a folder of them.
std::optional<Output> output_of(const Options& options);

/// Throws a FileError unless the command's output can be written with nothing lost. To be called
/// before the work.
void claim_output(const Options& options);

}  // namespace convscope::app
