// The pipes to the Python process that started this one; python/convscope/_process.py is the other
// end. A message is a line of JSON. One with a picture is followed by its RGB bytes.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "engine/image/image.hpp"

namespace convscope::app {

class PythonLink {
public:
    using Message = nlohmann::ordered_json;
    /// Called on the reading thread. Returns whether it has dealt with the message.
    using Listener = std::function<bool(const Message&)>;

    PythonLink();
    PythonLink(const PythonLink&) = delete;
    PythonLink& operator=(const PythonLink&) = delete;
    ~PythonLink() = default;

    /// Null stops it. `wake` is called after a message has been queued.
    void listen(Listener listener, std::function<void()> wake);

    /// The queued messages. When Python has gone, the last is of the type "gone".
    std::vector<Message> take();
    Message wait_for_one();

    static void send(const Message& message);
    static void send(Message message, const Image& picture);

private:
    struct Inbox;

    std::shared_ptr<Inbox> inbox_;
};

}  // namespace convscope::app
