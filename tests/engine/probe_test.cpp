#include "engine/runtime/device/probe.hpp"

#include <gmock/gmock.h>

#if CONVSCOPE_WITH_CUDA
#include <cuda_runtime_api.h>

namespace convscope::test {
namespace {

using testing::HasSubstr;

TEST(Probe, PtxThatIsNewerThanTheDriverHasTwoRemedies) {
    EXPECT_THAT(why_no_kernels(cudaErrorUnsupportedPtxVersion, "B200", 100),
                testing::AllOf(HasSubstr("update it to one for CUDA 1"),
                               HasSubstr("-DCMAKE_CUDA_ARCHITECTURES=100-real")));
}

}  // namespace
}  // namespace convscope::test
#endif
