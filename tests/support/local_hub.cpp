#include "tests/support/local_hub.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include "engine/base/assets.hpp"
#include "tests/support/process.hpp"

namespace convscope::test {

LocalHub::LocalHub(const Path& file)
    : content(read_file(file)), server_(std::make_unique<httplib::Server>()) {
    server_->Get(
        "/us/tiny/resolve/main/tiny.onnx",
        [](const httplib::Request&, httplib::Response& answer) { answer.set_redirect("/blob"); });
    server_->Get("/blob", [this](const httplib::Request& request, httplib::Response& answer) {
        if (is_missing) {
            answer.status = 404;
            return;
        }
        if (refusals > 0) {
            --refusals;
            answer.status = refusal;
            if (!retry_after.empty()) answer.set_header("Retry-After", retry_after);
            return;
        }
        if (!honours_ranges) const_cast<httplib::Request&>(request).ranges.clear();
        answer.set_content_provider(
            content.size(), "application/octet-stream",
            [this](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
                const std::size_t count = std::min<std::size_t>(length, patience);
                bytes_sent += count;
                sink.write(&content[offset], count);
                return count == length;
            });
    });
    const int port = server_->bind_to_any_port("127.0.0.1");
    thread_ = std::thread([this] { server_->listen_after_bind(); });
    while (!server_->is_running()) std::this_thread::yield();

    for (const char* part : {"models", "samples"})
        std::filesystem::create_symlink(assets_folder() / part, assets_ / part);
    assets_.write(
        "hub.json",
        fmt::format(
            R"({{"format": 1, "models": [{{"name": "tiny", "summary": "For tests", "repository": "us/tiny",
        "file": "tiny.onnx", "bytes": {}, "sha256": "{:.64}", "card": {{"title": "Tiny"}}}}]}})",
            content.size(), run_process({"sha256sum", file}).out));
    setenv("CONVSCOPE_ASSETS", assets_.path().c_str(), 1);
    setenv("HF_ENDPOINT", fmt::format("http://127.0.0.1:{}/", port).c_str(), 1);
    setenv("no_proxy", "127.0.0.1", 1);
}

LocalHub::~LocalHub() {
    server_->stop();
    thread_.join();
    unsetenv("CONVSCOPE_ASSETS");
    unsetenv("HF_ENDPOINT");
}

}  // namespace convscope::test
