// Random commands, clicks and drags. $CONVSCOPE_SOAK_ACTIONS says how many.
#include <future>
#include <random>
#include <thread>

#include <fmt/core.h>
#include <malloc.h>

#include "engine/base/text.hpp"
#include "tests/app/window_fixture.hpp"

#if CONVSCOPE_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace convscope::test {
namespace {

using namespace app;

struct Holdings {
    double host_megabytes = 0;
    double gpu_megabytes = 0;
    int gl_objects = 0;
};

class WindowSoak : public WindowFixture {
protected:
    void act() {
        const int kind = below(100);
        if (kind < 45) {
            const std::span<const Command> all = workspace->commands.all();
            const Command& command = all[below(std::ssize(all))];
            if (command.id != "input.camera") workspace->commands.run(command.id);
        } else if (kind < 93) {
            use_pointer(kind);
        } else if (kind < 96) {
            switch_model_as_timers_fall_due();
        } else if (kind < 98 || !cuda_status().is_usable()) {
            use_any_model();
        } else {
            workspace->document.use_device(below(3) == 0 ? DeviceChoice::Cpu : DeviceChoice::Cuda);
        }
        application->step(0);
        if (below(4) == 0) workspace->wait();
        if (workspace->dialogs.open == Dialog::Unsaved && below(2) == 0) send({"key", "ctrl+d"});
        // A dialog could write files or use the network, so it is only looked at.
        while (workspace->dialogs.open != Dialog::None) send({"key", "Escape"});
    }

    /// With the same things on show each time.
    Holdings come_to_rest() {
        workspace->lesson.end();
        workspace->document.live().stop();
        training().end();
        evolution().choose(FitnessProblem::Xor);
        explain_choices() = {};
        workspace->settings = {};
        workspace->document.use_device(GetParam() == DeviceKind::Cuda ? DeviceChoice::Cuda
                                                                      : DeviceChoice::Cpu);
        for (const std::string& model : std::vector(workspace->document.models())) show(model);
        show("lenet5");
        // The sweep keeps its last model until it has another.
        workspace->settings.view = "distort";
        settle();
        workspace->settings = {};
        move_to({600, 10});

        const struct mallinfo2 heap = mallinfo2();
        Holdings held{static_cast<double>(heap.uordblks + heap.hblkhd) / 1e6};
        for (GLuint name = 1; name < 100'000; ++name)
            held.gl_objects += glIsTexture(name) + glIsBuffer(name) + glIsFramebuffer(name) +
                               glIsProgram(name) + glIsVertexArray(name);
#if CONVSCOPE_WITH_CUDA
        std::size_t free = 0;
        std::size_t total = 0;
        if (GetParam() == DeviceKind::Cuda) cudaMemGetInfo(&free, &total);
        held.gpu_megabytes = static_cast<double>(total - free) / 1e6;
#endif
        return held;
    }

private:
    int below(std::int64_t end) { return static_cast<int>(dice_() % end); }

    void use_any_model() {
        const std::vector<std::string>& models = workspace->document.models();
        workspace->document.use_model(models[below(std::ssize(models))]);
    }

    /// The new scene and the timers of the slide and the runs then come in one poll.
    void switch_model_as_timers_fall_due() {
        workspace->settings.view = "arithmetic";
        workspace->selection.select_layer(scene().graph().tensor_count() - 1);
        arithmetic().slide(true);
        use_any_model();
        std::promise<void> loaded;
        workspace->document.scheduler().worker().repeat([&loaded] {
            loaded.set_value();
            return false;
        });
        loaded.get_future().wait();
        std::this_thread::sleep_for(std::chrono::milliseconds(400));
    }

    void show(const std::string& model) {
        workspace->document.use_scene(model, {}, false, std::nullopt);
        settle();
    }

    void use_pointer(int kind) {
        const Landmarks& all = application->landmarks();
        const Rect area = std::next(all.begin(), below(std::ssize(all)))->second;
        const auto go_within = [&] {
            const Point at = origin() + area.origin() +
                             Point{area.width * below(100) / 100, area.height * below(100) / 100};
            send({"mousemove", "--", fmt::format("{:.0f}", at.x), fmt::format("{:.0f}", at.y)});
        };
        go_within();
        if (kind < 80) return send({"click", "--delay", "0", kind < 77 ? "1" : "3"});
        if (kind < 86) return send({"click", "--delay", "0", kind < 84 ? "4" : "5"});
        send({"mousedown", "1"});
        go_within();
        send({"mouseup", "1"});
    }

    std::mt19937 dice_{1};  // NOLINT(*-random-generator-seed,cert-*): the test must repeat.
};

TEST_P(WindowSoak, LeaksNothing) {
    // Panels keep their last pictures, and libraries their caches.
    constexpr int kSpareGlObjects = 60;
    constexpr double kSpareMegabytes = 40;
    const PrivateCache cache;
    setenv("CONVSCOPE_CAMERA", (scratch / "none").c_str(), 1);
    const char* chosen = std::getenv("CONVSCOPE_SOAK_ACTIONS");
    const std::int64_t actions = parse_integer(chosen ? chosen : "250").value();
    open("lenet5");
    std::vector<Holdings> held;
    for (int fifth = 1; fifth <= 5; ++fifth) {
        for (int i = 0; i < actions / 5; ++i) act();
        const Holdings& now = held.emplace_back(come_to_rest());
        fmt::print("after {} actions: {:.1f} MB of heap, {:.0f} MB on the GPU, {} GL objects\n",
                   fifth * actions / 5, now.host_megabytes, now.gpu_megabytes, now.gl_objects);
        ASSERT_EQ(glGetError(), GL_NO_ERROR);
    }
    unsetenv("CONVSCOPE_CAMERA");
    EXPECT_LE(held.back().gl_objects, held.front().gl_objects + kSpareGlObjects);
    EXPECT_LE(held.back().host_megabytes, held.front().host_megabytes + kSpareMegabytes);
    EXPECT_LE(held.back().gpu_megabytes, held.front().gpu_megabytes + kSpareMegabytes);
}

INSTANTIATE_ON(WindowSoak, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
