#pragma once

#include <string>
#include <vector>

#include <sys/types.h>

#include "engine/base/files.hpp"

namespace convscope::test {

using Words = std::vector<std::string>;

struct Outcome {
    int status = 0;  ///< 128 plus the signal, if one ended it.
    std::string out;
    std::string err;
};

/// Starts a program from PATH, with no shell, writing to the two files.
pid_t start_process(const std::vector<std::string>& command, const Path& out, const Path& err);

Outcome run_process(const std::vector<std::string>& command);

bool is_installed(const std::string& program);

/// The built program, which lies beside the tests.
Path convscope_program();

/// With no display, whatever this machine has. `environment` is as "NAME=value".
Outcome convscope(const std::vector<std::string>& arguments,
                  const std::vector<std::string>& environment = {});

}  // namespace convscope::test
