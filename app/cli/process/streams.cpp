#include "app/cli/process/streams.hpp"

#include <cstdio>
#include <initializer_list>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace convscope::app {

void occupy_closed_streams() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        // It takes the lowest free number, and writing to it fails as it did before.
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
    }
}

bool is_output_lost() {
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return false;
    pollfd out{.fd = STDOUT_FILENO};
    return poll(&out, 1, 0) != 1 || (out.revents & (POLLERR | POLLHUP)) == 0;
}

}  // namespace convscope::app
