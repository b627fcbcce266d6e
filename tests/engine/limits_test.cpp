#include <fmt/core.h>

#include "engine/io/npz.hpp"
#include "engine/model/model.hpp"
#include "engine/runtime/plan/plan.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/process.hpp"

namespace convscope::test {
namespace {

std::string chain_of(int layers) {
    std::string body;
    for (int i = 0; i < layers; ++i) {
        body += node("Neg", i == 0 ? "x" : fmt::format("t{}", i - 1),
                     i + 1 == layers ? "y" : fmt::format("t{}", i));
    }
    return body;
}

TEST(Limits, TooManyLayersAreRefused) {
    const Scratch scratch;
    const Path file = write_model(scratch, "1 4", chain_of(50'001));
    EXPECT_THAT([&] { load_model(file); }, refuses_with("limit of 50000 layers"));
}

TEST(Limits, TensorsThatAreTooLargeTogetherAreRefusedBeforeTheyAreMade) {
    const Scratch scratch;
    const Model model = load_model(write_model(scratch, "1 4 16384 16384", chain_of(20)));
    EXPECT_THAT([&] { make_plan(model.graph, DeviceKind::Cpu); },
                refuses_with("take 84 GiB, which is past the limit of 64"));
}

TEST(Limits, AnOpenSizeFallsToOneThatIsWithinThem) {
    // Each pixel times each: 224^4 values are too many, and 32^4 are not.
    const Scratch scratch;
    const std::string pairs = int64s("tall", "2", "-1 1") + int64s("wide", "2", "1 -1") +
                              node("Reshape", "x tall", "a") + node("Reshape", "x wide", "b") +
                              node("Mul", "a b", "y");
    EXPECT_EQ(load_model(write_model(scratch, "1 1 N N", pairs)).input().shape,
              (Shape{1, 1, 32, 32}));
}

TEST(Limits, ADropoutsMaskKeepsToTheLimitOnIntegers) {
    const Scratch scratch;
    const Path file =
        write_model(scratch, "1 1 5000 5000",
                    node("Dropout", "x", "kept", "output: 'mask'") + node("Mul", "kept mask", "y"));
    EXPECT_THAT([&] { load_model(file); }, refuses_with("a table of 25000000 entries"));
}

TEST(Limits, WhatDoesNotFitInMemoryIsRefusedWithBothAmounts) {
    const Outcome outcome =
        convscope({"--bench", "--model", "lenet5", "--batch", "60000", "--device", "cpu"},
                  {"CONVSCOPE_MEMORY_MB=900"});
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.err,
                testing::ContainsRegex(
                    "not enough memory: [0-9]+ MB more are needed, and [0-9]+ are free"));
}

TEST(Limits, AnArchiveThatClaimsTooMuchIsRefusedByItsDirectory) {
    const Scratch scratch;
    const Path file = scratch / "bomb.npz";
    NamedTensors arrays;
    for (const char* name : {"a", "b", "c", "d", "e"}) arrays.push_back({name, {{1}, {0}}});
    write_npz(file, arrays);
    std::string bytes = read_file(file);
    constexpr std::size_t kUnpackedSize = 24;  // Its offset in a record of the central directory.
    for (std::size_t at = 0; (at = bytes.find("PK\1\2", at)) != std::string::npos; ++at)
        bytes.replace(at + kUnpackedSize, 4, "\1\1\1\x7F");
    write_file(file, bytes);
    EXPECT_THAT([&] { read_npz(file); }, refuses_with("unpack to over 8 GiB"));
}

}  // namespace
}  // namespace convscope::test
