#include <regex>

#include "engine/verify/verify.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"

namespace convscope::test {
namespace {

using OnnxSuite = OnDevice;

// ONNX's own test cases, from the libonnx-testdata package.
TEST_P(OnnxSuite, EveryFloatCaseOfOurOperatorsPasses) {
    const Path root = "/usr/share/libonnx-testdata/data/node";
    SKIP_IF_ABSENT(root);
    const std::regex ours(
        "test_(basic_conv_|conv_|maxpool|relu|gemm|matmul_|softmax|flatten|reshape|identity|"
        "dropout)"
        ".*");
    // Other ranks and types, second outputs, batched weights or biases, and cases that are not one
    // operator.
    const std::regex beyond(
        ".*(_1d_|_3d|_4d|uint8|argmax|mask|expanded|_opt|sequence|transposeA|all_attributes|matrix_"
        "bias).*");
    int passed = 0;
    for (const Path& folder : list_folder(root)) {
        const std::string name = folder.filename();
        if (!std::regex_match(name, ours)) continue;
        try {
            const Verdict verdict =
                verify({folder / "model.onnx", folder / "test_data_set_0", {}, GetParam()});
            EXPECT_EQ(verdict.first_failure(), nullptr) << name;
            ++passed;
        } catch (const InputError& refusal) {
            EXPECT_TRUE(std::regex_match(name, beyond)) << refusal.what();
        }
    }
    EXPECT_GE(passed, 55);
    RecordProperty("passed", passed);
}

INSTANTIATE_ON(OnnxSuite, Device::Reference, Device::Cpu, Device::Cuda);

}  // namespace
}  // namespace convscope::test
