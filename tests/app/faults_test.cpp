#include <csignal>
#include <fstream>
#include <thread>

#include <sys/wait.h>

#include "tests/support/onnx_files.hpp"
#include "tests/support/outcomes.hpp"

namespace convscope::test {
namespace {

using testing::HasSubstr;

/// Hidden ones too.
std::ptrdiff_t entries_in(const Path& folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
}

bool has_handler(pid_t process, int signal) {
    std::ifstream status("/proc/" + std::to_string(process) + "/status");
    for (std::string word; status >> word && word != "SigCgt:";) {
    }
    std::uint64_t caught = 0;
    status >> std::hex >> caught;
    return (caught >> (signal - 1) & 1) != 0;
}

/// Sends SIGINT as soon as `is_time`. Returns what the program said.
std::string interrupted(std::vector<std::string> arguments,
                        const std::function<bool(const Path& out)>& is_time) {
    const Scratch logs;
    arguments.insert(arguments.begin(),
                     {"env", "--default-signal=INT", convscope_program(), "--device", "cpu"});
    const pid_t process = start_process(arguments, logs.write("out", ""), logs / "err");
    int status = 0;
    while (!is_time(logs / "out")) {
        if (waitpid(process, &status, WNOHANG) != 0) return "it ended too soon";
        std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    EXPECT_FALSE(has_handler(process, SIGINT)) << "it would corrupt the heap within oneDNN";
    kill(process, SIGINT);
    waitpid(process, &status, 0);
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT) << status;
    return read_file(logs / "err");
}

TEST(Faults, AnInterruptedExportLeavesOnlyTheOldFile) {
    const Scratch scratch;
    // 200 MB, so that the writing is long enough to be caught at.
    const Path model = write_model(scratch, "1 3 2900 2900", node("Relu", "x", "y"));
    const Path file = scratch.write("out/all.npz", "earlier");
    EXPECT_THAT(interrupted({"--model", model, "--preset", "raw", "--force", "--export", file,
                             sample("digits/7.png")},
                            [&](const Path&) { return entries_in(scratch / "out") > 1; }),
                HasSubstr("interrupted"));
    EXPECT_EQ(entries_in(scratch / "out"), 1);
    EXPECT_EQ(std::filesystem::file_size(file), 7);
}

TEST(Faults, InterruptedTrainingWritesNothing) {
    const Scratch scratch;
    EXPECT_THAT(interrupted({"--train", "samples", "--epochs", "999", "--out", scratch / "a.onnx"},
                            [](const Path& out) { return std::filesystem::file_size(out) > 0; }),
                HasSubstr("interrupted"));
    EXPECT_EQ(entries_in(scratch.path()), 0);
}

TEST(Faults, AWriteThatRunsOutOfRoomLeavesOnlyTheOldFile) {
    for (const std::vector<std::string>& mode : std::vector<std::vector<std::string>>{
             {"all.npz", sample("digits/7.png"), "--export"},
             {"mine.onnx", "--train", "samples", "--epochs", "1", "--out"}}) {
        const Scratch scratch;
        const Path file = scratch.write(mode[0], "earlier");
        std::vector<std::string> command{
            "prlimit", "--fsize=4096", convscope_program(), "--model", "lenet5", "--device", "cpu"};
        command.insert(command.end(), mode.begin() + 1, mode.end());
        command.insert(command.end(), {file, "--force"});
        const Outcome outcome = run_process(command);
        EXPECT_EQ(outcome.status, 2);
        EXPECT_THAT(outcome.err,
                    testing::ContainsRegex(mode[0] + ": cannot be written.*too large"));
        EXPECT_EQ(read_file(file), "earlier");
        EXPECT_EQ(entries_in(scratch.path()), 1);
    }
}

TEST(Faults, NamesFromAModelStayTextInEveryReport) {
    const Scratch scratch;
    const std::string name = "../<a&b>\"%s{}\x1b[2J";
    const Path model = write_model(scratch, "1 1 2 2",
                                   node("Relu", "x", "../<a&b>\"%s{}\\033[2J") +
                                       node("Flatten", "../<a&b>\"%s{}\\033[2J", "y"),
                                   13, R"({"labels": ["\u001b]0;t\u0007", "\"\n", "%n", "</x>"]})");
    const auto run = [&](std::vector<std::string> arguments) {
        arguments.insert(arguments.end(), {"--model", model, "--preset", "torchvision"});
        Outcome outcome = convscope(arguments);
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        EXPECT_EQ((outcome.out + outcome.err).find('\x1b'), std::string::npos);
        return outcome;
    };
    const Path input = scratch.write("in.txt", "9 7 5 3");
    EXPECT_THAT(run({"--predict", input}).out, HasSubstr("\\x1b]0;t\\x07"));
    EXPECT_EQ(json_lines(run({"--predict", "--json", input})).at(0)["top"][1]["label"], "\"\n");
    run({"--bench", "--seconds", "0", "--trace", scratch / "out.json"});
    EXPECT_TRUE(nlohmann::json::accept(read_file(scratch / "out.json")));
    run({"--export", scratch / "out.npz", input});
    const Outcome verified = run(
        {"--verify", "--json", "--reference", scratch / "out.npz", "--junit", scratch / "out.xml"});
    EXPECT_EQ(json_lines(verified).at(0)["tensors"].end()[-2]["name"], name);
    EXPECT_THAT(read_file(scratch / "out.xml"), HasSubstr("../&lt;a&amp;b>&quot;%s{}\\x1b[2J"));
    EXPECT_EQ(entries_in(scratch.path()), 5);
}

}  // namespace
}  // namespace convscope::test
