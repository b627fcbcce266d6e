#include "kernels/cuda/runtime/error.hpp"
#include "tests/app/window_fixture.hpp"

#if CONVSCOPE_WITH_CUDA
#include "kernels/cuda/runtime/runtime.hpp"
#endif

namespace convscope::test {
namespace {

using namespace app;
using testing::HasSubstr;

class WindowFaults : public WindowFixture {
protected:
    void expect_to_go_on_with_the_cpu(const std::string& words) {
        EXPECT_THAT(notice(), HasSubstr(words));
        click("notice.accept");
        EXPECT_EQ(scene().device(), DeviceKind::Cpu);
        EXPECT_EQ(notice(), "");
    }
};

TEST_P(WindowFaults, AJobThatTheGpuFailsOffersTheCpu) {
    open("lenet5");
    using Task = BackgroundTask<int, int>;
    Task task(workspace->document.scheduler());
    task.request(0, [] {
        return
            [](const TaskControl&) -> Task::Step { throw kernels::cuda::CudaError("CUDA failed"); };
    });
    run_until([&] { return !task.is_running(); });
    settle();
    expect_to_go_on_with_the_cpu("CUDA failed");
}

TEST_P(WindowFaults, AModelThatDoesNotFitInMemoryLeavesTheOldOne) {
    if (GetParam() == DeviceKind::Cuda) GTEST_SKIP() << "it is about the host's memory";
    open("lenet5");
    setenv("CONVSCOPE_MEMORY_MB", "1", 1);
    workspace->document.use_model("zfnet");
    settle();
    unsetenv("CONVSCOPE_MEMORY_MB");
    EXPECT_THAT(notice(), HasSubstr("not enough memory"));
    click("sample.3");
    EXPECT_EQ(scene().top[0].index, 3);
}

#if CONVSCOPE_WITH_CUDA
TEST_P(WindowFaults, AFullGpuOffersTheCpu) {
    if (GetParam() != DeviceKind::Cuda) GTEST_SKIP() << "no GPU: it is the CPU's turn";
    open("lenet5");
    std::vector<kernels::cuda::DeviceArray<char>> hoard;
    for (std::size_t bytes = std::size_t{1} << 33; bytes >= 64 << 20;) {
        try {
            hoard.push_back(kernels::cuda::allocate<char>(bytes));
        } catch (const kernels::cuda::CudaError&) {
            bytes /= 2;
        }
    }
    workspace->document.use_model("zfnet");
    settle();
    EXPECT_EQ(scene().model().name, "lenet5");
    expect_to_go_on_with_the_cpu("out of memory");
    EXPECT_EQ(scene().model().name, "zfnet");

    const Workspace started_now({.model = "zfnet"}, {});
    EXPECT_EQ(started_now.scene().device(), DeviceKind::Cpu);
}

TEST_P(WindowFaults, AFaultInMidRunOffersTheCpu) {
    if (GetParam() != DeviceKind::Cuda || !std::getenv("CONVSCOPE_TEST_GPU_FAULT"))
        GTEST_SKIP() << "no GPU: it needs one to itself; see scripts/test-gpu";
    open("lenet5");
    click("heading.training");
    click("run.start");
    // A kernel reads a null pointer. Every later CUDA call of this process then fails.
    kernels::cuda::channel_statistics(nullptr, 1, 64, nullptr, cudaStreamPerThread);
    run_until([this] { return !training().is_running(); });
    click("heading.layer");
    key("Right");
    expect_to_go_on_with_the_cpu("illegal memory access");
    click("sample.3");
    EXPECT_EQ(scene().input.filename(), "3.png");
    EXPECT_GT(std::ranges::max(screen(rect("grid")).samples), 200);
}
#endif

INSTANTIATE_ON(WindowFaults, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
