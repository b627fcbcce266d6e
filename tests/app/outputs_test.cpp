#include "engine/base/assets.hpp"
#include "tests/support/files.hpp"
#include "tests/support/outcomes.hpp"

namespace convscope::test {
namespace {

namespace fs = std::filesystem;

/// The output's name, and a command that ends with the flag for it.
struct Writer {
    std::string name;
    Words command;

    Outcome write(const Path& file, const Words& more = {}) const {
        Words all = command;
        all.push_back(file);
        all.insert(all.end(), more.begin(), more.end());
        all.insert(all.end(), {"--device", "cpu"});
        return convscope(all);
    }
};

std::vector<Writer> writers() {
    const std::string seven = sample("digits/7.png");
    return {{"a.png", {"--model", "lenet5", "--explain", "gradcam", seven, "--out"}},
            {"a.npz", {"--model", "lenet5", "--explain", "gradcam", seven, "--out"}},
            {"b.npz", {"--model", "lenet5", seven, "--export"}},
            {"a.xml", {"--model", "lenet5", "--verify", "--junit"}},
            {"a.json", {"--model", "lenet5", "--bench", "--seconds", "0", "--trace"}},
            {"b.json", {"--evolve", "xor", "--out"}},
            {"a.onnx", {"--train", "samples", "--epochs", "1", "--out"}}};
}

TEST(OutputFiles, OnlyAnEmptyFileOrOurOwnIsReplacedUnasked) {
    for (const Writer& writer : writers()) {
        SCOPED_TRACE(writer.name);
        const Scratch scratch;
        const Path file = scratch.write(writer.name, "an hour's work");
        expect_refusal(writer.write(file), "--force");
        EXPECT_EQ(read_file(file), "an hour's work");
        EXPECT_EQ(writer.write(file, {"--force"}).status, 0);
        EXPECT_EQ(writer.write(file).status, 0);

        std::string edited = read_file(file);
        edited[40] ^= 1;
        expect_refusal(writer.write(scratch.write(writer.name, edited)), "--force");
        EXPECT_EQ(writer.write(scratch.write(writer.name, "")).status, 0);
    }
}

TEST(OutputFiles, AFileOfAnotherKindNeedsForce) {
    const Scratch scratch;
    const std::vector<Writer> all = writers();
    for (const auto& [one, other] : {std::pair(2, 1), std::pair(5, 4), std::pair(6, 3)}) {
        const Path file = scratch / all[one].name;
        ASSERT_EQ(all[one].write(file).status, 0);
        expect_refusal(all[other].write(file), "another kind");
    }
}

TEST(OutputFiles, AScreenshotWithItsNameForgottenSparesThePhoto) {
    const Scratch scratch;
    const Path photo = scratch.copy(sample("digits/7.png"), "holiday.png");
    expect_refusal(convscope({"--screenshot", photo}), "--force");
    expect_refusal(convscope({"--screenshot", photo, photo, "--force"}), "an input");
}

TEST(OutputFiles, WhatCannotBeWrittenIsFoundBeforeTheWork) {
    for (const Writer& writer : writers()) {
        SCOPED_TRACE(writer.name);
        const Scratch scratch;
        const Path file = scratch.write(writer.name, "kept");
        fs::permissions(file, fs::perms::owner_read);
        expect_refusal(writer.write(file, {"--force"}), "read-only");
        EXPECT_EQ(read_file(file), "kept");
        expect_refusal(writer.write(scratch / "absent" / writer.name), "cannot be written");
        expect_refusal(writer.write(scratch / (std::string(300, 'a') + writer.name)), "too long");
    }
}

TEST(OutputFiles, AnInputIsNeverReplaced) {
    const Scratch scratch;
    const Path photo = scratch.copy(sample("digits/7.png"), "photos/a.png");
    const Path model = scratch.copy(assets_folder() / "models/lenet5.onnx", "mine.onnx");
    const Path card = scratch.write("mine.convscope.json", R"({"title": "Mine"})");
    const Path reference = scratch.copy(built_in_reference("lenet5"), "reference.npz");
    fs::create_symlink(photo, scratch / "soft.png");
    fs::create_hard_link(photo, scratch / "hard.png");
    for (Words command : std::vector<Words>{
             {"--explain", "gradcam", photo, "--out", photo},
             {"--explain", "gradcam", photo, "--out", scratch / "soft.png"},
             {"--explain", "gradcam", scratch / "soft.png", "--out", scratch / "hard.png"},
             {"--explain", "top9", scratch / "photos", "--out", photo},
             {"--verify", "--reference", reference, "--junit", reference},
             {"--verify", "--reference", reference, "--junit", model},
             {"--verify", "--reference", reference, "--junit", card},
             {"--bench", "--trace", card},
             {"--train", "samples", "--out", model}}) {
        const Path target = command.back();
        const std::string before = read_file(target);
        command.insert(command.end(), {"--model", model, "--force"});
        expect_refusal(convscope(command), "an input of the same command");
        EXPECT_TRUE(read_file(target) == before) << command[0] << ' ' << target;
    }
}

TEST(OutputFiles, AnIndividualIsContinuedInPlace) {
    const Scratch scratch;
    const Path file = scratch / "best.json";
    ASSERT_EQ(convscope({"--evolve", "xor", "--generations", "1", "--out", file}).status, 0);
    const Outcome again = convscope({"--evolve", "xor", "--from", file, "--out", file, "--json"});
    EXPECT_EQ(json_lines(again).at(0)["solved"], true);
}

Outcome in_shell(const std::string& line, const Path& file) {
    return run_process({"bash", "-o", "pipefail", "-c", line, convscope_program(), file});
}

TEST(Streams, TrainingOutlivesItsReader) {
    const Scratch scratch;
    const Outcome outcome = in_shell(R"("$0" --train samples --epochs 3 --out "$1" 2>&1 | head -1)",
                                     scratch / "a.onnx");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_TRUE(fs::exists(scratch / "a.onnx"));
}

TEST(Streams, AClosedOrFullStderrChangesNothing) {
    const Scratch scratch;
    for (const std::string redirection : {"2>&-", "2>/dev/full"}) {
        const Outcome fine = in_shell(
            R"("$0" --model lenet5 --precision fp16 --device cpu --predict "$1" )" + redirection,
            sample("digits/7.png"));
        EXPECT_EQ(fine.status, 0);
        EXPECT_THAT(fine.out, testing::HasSubstr("7 (7)"));
        EXPECT_EQ(in_shell(R"("$0" --predict "$1" )" + redirection, scratch / "no.png").status, 2);
    }
}

TEST(Streams, ResultsThatAreLostAreAnError) {
    for (const std::string redirection : {">&-", ">/dev/full"}) {
        EXPECT_EQ(
            in_shell(R"("$0" --model lenet5 --predict "$1" )" + redirection, sample("digits/7.png"))
                .status,
            3);
    }
}

}  // namespace
}  // namespace convscope::test
