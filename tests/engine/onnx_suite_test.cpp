// ONNX's own node tests, from the libonnx-testdata package.
#include <regex>
#include <set>

#include <onnx/onnx_pb.h>

#include "engine/verify/verify.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace convscope::test {
namespace {

/// A copy among the outside data serves a host that lacks the package.
Path suite_folder() {
    const Path outside = outside_data("onnx-node-tests");
    return is_folder(outside) ? outside : "/usr/share/libonnx-testdata/data/node";
}

bool is_float(const onnx::ValueInfoProto& value) {
    using Type = onnx::TensorProto;
    const int type = value.type().tensor_type().elem_type();
    return type == Type::FLOAT || type == Type::FLOAT16 || type == Type::DOUBLE;
}

/// The manual's table, down to the operators that make no layers.
std::set<std::string> documented_operators() {
    const std::string manual = read_file(project_folder() / "docs" / "operators.md");
    const std::size_t start = manual.find("| Layers");
    const std::string table = manual.substr(start, manual.find("| Class names") - start);
    const std::regex name(R"(`(\w+)`)");
    std::set<std::string> names;
    for (std::sregex_iterator found(table.begin(), table.end(), name), end; found != end; ++found)
        names.insert(found->str(1));
    return names;
}

/// A case with floats going in and coming out, of operators that the manual promises as layers.
bool must_pass(const Path& folder) {
    onnx::ModelProto model;
    model.ParseFromString(read_file(folder / "model.onnx"));
    const onnx::GraphProto& graph = model.graph();
    static const std::set<std::string> claimed = documented_operators();
    const auto is_claimed = [](const auto& node) { return claimed.contains(node.op_type()); };
    return graph.input_size() > 0 && is_float(graph.input(0)) && is_float(graph.output(0)) &&
           std::all_of(graph.node().begin(), graph.node().end(), is_claimed) &&
           !std::regex_search(folder.filename().string(), std::regex("training|STRING|BFLOAT"));
}

/// In ONNX 1.12 the expected Blackman windows were computed with 3.1415 for pi.
std::vector<Path> sound_cases() {
    std::vector<Path> folders = list_folder(suite_folder());
    std::erase_if(folders, [](const Path& folder) {
        return folder.filename().string().starts_with("test_blackmanwindow");
    });
    return folders;
}

using OnnxSuite = OnDevice;

TEST_P(OnnxSuite, EveryFloatCaseOfOurOperatorsPassesAndNoneIsAnsweredWrongly) {
    if (!is_folder(suite_folder())) GTEST_SKIP() << "libonnx-testdata is not installed";
    int passed = 0;
    int required = 0;
    for (const Path& folder : sound_cases()) {
        required += must_pass(folder) ? 1 : 0;
        try {
            const Verdict verdict =
                verify({folder / "model.onnx", folder / "test_data_set_0", {}, GetParam()});
            EXPECT_EQ(verdict.first_failure(), nullptr)
                << folder << verdict.first_failure()->failure;
            ++passed;
        } catch (const InputError& refusal) {
            EXPECT_FALSE(must_pass(folder)) << refusal.what();
        }
    }
    EXPECT_GE(required, 400);
    std::cout << passed << " cases passed; " << required << " had to\n";
}

INSTANTIATE_ON(OnnxSuite, DeviceKind::Reference, DeviceKind::Cpu, DeviceKind::Cuda);

TEST(OnnxSuiteByCommand, EachCasePassesOrIsRefused) {
    if (!is_folder(suite_folder())) GTEST_SKIP() << "libonnx-testdata is not installed";
    for (const Path& folder : sound_cases()) {
        const Outcome outcome =
            convscope({"--verify", "--device", "cpu", "--model", folder / "model.onnx",
                       "--reference", folder / "test_data_set_0"});
        EXPECT_TRUE(outcome.status == 0 || (outcome.status == 2 && !must_pass(folder)))
            << folder << outcome.out << outcome.err;
    }
}

}  // namespace

}  // namespace convscope::test
