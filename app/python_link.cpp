#include "app/python_link.hpp"

#include <array>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

namespace convscope::app {
namespace {

/// A failure means that Python has gone, which a window on the desktop outlives.
void write_to_python(const void* bytes, std::size_t size) {
    for (std::size_t done = 0; done < size;) {
        const ssize_t count =
            write(STDOUT_FILENO, static_cast<const char*>(bytes) + done, size - done);
        if (count < 0 && errno != EINTR) return;
        done += std::max<ssize_t>(count, 0);
    }
}

}  // namespace

struct PythonLink::Inbox {
    std::mutex mutex;
    std::condition_variable arrival;
    std::deque<Message> messages;
    Listener listener;
    std::function<void()> wake;

    void deliver(Message message) {
        const std::scoped_lock lock(mutex);
        if (!message.is_object() || (listener && listener(message))) return;
        messages.push_back(std::move(message));
        arrival.notify_one();
        if (wake) wake();
    }

    // Not through stdio, whose lock would hold up the program's exit.
    void read_until_gone() {
        std::string text;
        std::array<char, 4096> chunk{};
        for (ssize_t count = 0; (count = read(STDIN_FILENO, chunk.data(), chunk.size())) != 0;) {
            if (count < 0 && errno != EINTR) break;
            text.append(chunk.data(), std::max<ssize_t>(count, 0));
            for (std::size_t end = 0; (end = text.find('\n')) != std::string::npos;
                 text.erase(0, end + 1))
                deliver(Message::parse(text.substr(0, end), nullptr, false));
        }
        deliver({{"type", "gone"}});
    }
};

PythonLink::PythonLink() : inbox_(std::make_shared<Inbox>()) {
    // Python waits for its interpreter's lock after each read, so a frame should take few.
    constexpr int kPipeBytes = 1 << 20;
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, kPipeBytes);
    // A helper such as xclip must not keep them open once the window has closed.
    for (const int pipe : {STDIN_FILENO, STDOUT_FILENO}) fcntl(pipe, F_SETFD, FD_CLOEXEC);
    std::thread([inbox = inbox_] { inbox->read_until_gone(); }).detach();
}

void PythonLink::listen(Listener listener, std::function<void()> wake) {
    const std::scoped_lock lock(inbox_->mutex);
    inbox_->listener = std::move(listener);
    inbox_->wake = std::move(wake);
}

std::vector<PythonLink::Message> PythonLink::take() {
    const std::scoped_lock lock(inbox_->mutex);
    const std::deque<Message> all = std::exchange(inbox_->messages, {});
    return {all.begin(), all.end()};
}

PythonLink::Message PythonLink::wait_for_one() {
    std::unique_lock lock(inbox_->mutex);
    inbox_->arrival.wait(lock, [this] { return !inbox_->messages.empty(); });
    Message first = std::move(inbox_->messages.front());
    inbox_->messages.pop_front();
    return first;
}

void PythonLink::send(const Message& message) {
    const std::string line = message.dump(-1, ' ', false, Message::error_handler_t::replace) + "\n";
    write_to_python(line.data(), line.size());
}

void PythonLink::send(Message message, const Image& picture) {
    message.update({{"width", picture.width}, {"height", picture.height}});
    send(message);
    write_to_python(picture.samples.data(), picture.samples.size());
}

}  // namespace convscope::app
