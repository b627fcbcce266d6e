#include <pugixml.hpp>

#include "tests/app/verifying_fixture.hpp"

namespace convscope::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class VerifyReports : public VerifyingModels {
protected:
    std::string in_report(const std::string& xpath) const {
        pugi::xml_document document;
        EXPECT_TRUE(document.load_file(junit.c_str()));
        return pugi::xpath_query(xpath.c_str()).evaluate_string(document);
    }

    Path junit = scratch / "report.xml";
};

TEST_P(VerifyReports, WhatPartialDidNotCheckIsNamedEverywhere) {
    const Path model = write_model(
        scratch, "1 2", node("Abs", "x", "a") + node("Mystery", "a", "b") + node("Abs", "b", "y"));
    const Rows rows{{"x", {-1, 2}}, {"a", {1, 2}}, {"b", {9, 9}}, {"y", {9, 9}}};
    const Outcome outcome = run(model, rows, {"--partial", "--junit", junit});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, testing::ContainsRegex("b [ -]+not checked"));
    EXPECT_THAT(outcome.out, HasSubstr("2 not checked; --partial stopped at Mystery"));
    EXPECT_THAT(outcome.out, Not(HasSubstr("passed")));
    EXPECT_EQ(in_report("//testsuite/@skipped"), "2");
    EXPECT_EQ(in_report("//testcase[skipped][2]/@name"), "y");
    const nlohmann::json verdict = report(model, rows, {"--partial"});
    EXPECT_EQ(verdict["verdict"], "partial");
    EXPECT_EQ(verdict["unchecked"], nlohmann::json::array({"b", "y"}));
}

TEST_P(VerifyReports, CasesCarryTheirFigures) {
    const Path model = write_model(scratch, "1 1", node("Abs", "x", "a") + node("Neg", "a", "y"));
    EXPECT_EQ(run(model, {{"x", {-4}}, {"a", {4}}, {"y", {-5}}}, {"--junit", junit}).status, 1);
    EXPECT_EQ(in_report("//testcase[@name='a']//property[@name='error']/@value"), "0");
    EXPECT_EQ(in_report("//testcase[@name='y']//property[@name='error']/@value"), "1");
    EXPECT_EQ(in_report("//testcase[@name='y']//property[@name='limit']/@value"), "0.0005");
    EXPECT_EQ(in_report("count(//testcase[@time > 0])"), "2");
    EXPECT_THAT(in_report("//failure"), HasSubstr("is -4, and the reference has -5"));
}

TEST_P(VerifyReports, AnErrorReplacesAnEarlierPass) {
    const Words sound{"--verify", "--model", "lenet5", "--junit", junit};
    const std::vector<std::tuple<Words, int, std::string>> slips{
        {{"--reference", scratch / "absent.npz"}, 2, "absent.npz"},
        {{"--rtol", "much"}, 2, "--rtol"},
        {{"--misspelt"}, 2, "--misspelt"},
        {{"--device", "cpu", "--precision", "fp16"}, 3, "needs CUDA"}};
    for (auto [command, status, cause] : slips) {
        ASSERT_EQ(convscope(sound).status, 0);
        EXPECT_EQ(in_report("count(//error)"), "0");
        command.insert(command.begin(), sound.begin(), sound.end());
        EXPECT_EQ(convscope(command).status, status) << cause;
        EXPECT_EQ(in_report("/testsuites/@errors"), "1");
        EXPECT_THAT(in_report("//error"), HasSubstr(cause));
    }
}

TEST_P(VerifyReports, ChannelsThatNoInputExercisedAreCounted) {
    const Path model =
        write_model(scratch, "1 3 1 2", node("Relu", "x", "r") + node("Neg", "r", "y"));
    write_npz(scratch / "two.npz", {{"x", {{2, 3, 1, 2}, {0, 1, -1, -2, 0, -1, 0, 0, -3, 0, 0, 5}}},
                                    {"y", {{2, 3, 1, 2}, {0, -1, 0, 0, 0, 0, 0, 0, 0, 0, 0, -5}}}});
    Words command{"--verify",
                  "--model",
                  model,
                  "--reference",
                  scratch / "two.npz",
                  "--device",
                  device_key(GetParam())};
    EXPECT_THAT(convscope(command).out, HasSubstr("1 of 3 channels were never exercised"));
    command.emplace_back("--json");
    EXPECT_EQ(json_lines(convscope(command)).at(0)["unexercised"],
              nlohmann::json::parse(R"([{"name": "r", "count": 1, "channels": 3}])"));
}

INSTANTIATE_ON(VerifyReports, DeviceKind::Cpu, DeviceKind::Cuda);

Outcome run_lenet(Words arguments) {
    arguments.insert(arguments.end(), {"--model", "lenet5"});
    return convscope(arguments);
}

Words keys_of(const Path& file) {
    Words keys;
    for (const auto& [name, stored] : read_npz(file)) keys.push_back(name);
    return keys;
}

TEST(Export, StacksItsInputsAndWritesOnlyWhatIsNamed) {
    const Scratch scratch;
    scratch.copy(sample("digits/1.png"), "in/a.png");
    scratch.copy(sample("digits/4.png"), "in/b.png");
    const Path file = scratch / "three.npz";
    const Words inputs{scratch / "in", sample("digits/7.png")};
    ASSERT_EQ(
        run_lenet({"--export", file, "--layer", "prob", inputs[0], "--layer", "pool1", inputs[1]})
            .status,
        0);
    EXPECT_EQ(keys_of(file), (Words{"input", "pool1", "prob"}));
    const Tensor prob = read_npz(file).at("prob").tensor;
    ASSERT_EQ(prob.shape, (Shape{3, 10}));
    for (const int right : {1, 14, 27}) EXPECT_GT(prob.values[right], 0.9);
    EXPECT_EQ(run_lenet({"--verify", "--reference", file}).status, 0);
    EXPECT_EQ(run_lenet({"--verify", "--reference", file, inputs[0], inputs[1]}).status, 0);
    EXPECT_EQ(run_lenet({"--verify", "--reference", file, inputs[1], inputs[0]}).status, 1);
}

TEST(Export, AnUnreadablePictureIsLeftOutOfANewReferenceAndSparesAnOldOne) {
    const Scratch scratch;
    const Path file = scratch / "a.npz";
    const Path bad = scratch.write("bad.png", "no picture");
    const Outcome outcome = run_lenet({"--export", file, bad, sample("digits/7.png")});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("1 input was left out"));
    const std::string before = read_file(file);
    EXPECT_EQ(run_lenet({"--export", file, bad, sample("digits/1.png")}).status, 2);
    EXPECT_EQ(read_file(file), before);
}

TEST(Export, RenewsAReferenceInPlaceWithItsTensorsAndText) {
    const Scratch scratch;
    const Path file = scratch.copy(fixture("lenet5-named.npz"), "reference.npz");
    EXPECT_EQ(run_lenet({"--verify", "--reference", file}).status, 0);
    const Path changed = write_with_changed_weight(scratch, "lenet5", "conv2.weight",
                                                   [](float w) { return w + 0.5F; });
    const Words check{"--verify", "--model", changed, "--reference", file};
    EXPECT_EQ(convscope(check).status, 1);
    expect_refusal(convscope({"--model", changed, "--export", file, file}), "--force");
    ASSERT_EQ(convscope({"--model", changed, "--export", file, file, "--force"}).status, 0);
    EXPECT_EQ(convscope(check).status, 0);

    TextArrays old_text;
    TextArrays text;
    const auto old = read_npz(fixture("lenet5-named.npz"), &old_text);
    EXPECT_EQ(read_npz(file, &text).at("input").tensor.values, old.at("input").tensor.values);
    EXPECT_EQ(keys_of(file), keys_of(fixture("lenet5-named.npz")));
    EXPECT_EQ(text.size(), 3);
    EXPECT_EQ(text, old_text);
    const std::string renewed = read_file(file);
    ASSERT_EQ(convscope({"--model", changed, "--export", file, file}).status, 0);
    EXPECT_EQ(read_file(file), renewed);
}

TEST(Export, RefusesAReferenceThatCouldNotBeReadBack) {
    const Scratch scratch;
    const Path model = write_model(scratch, "1 3 4000 4000", node("Relu", "x", "y"));
    expect_refusal(convscope({"--model", model, "--preset", "raw", "--export", scratch / "a.npz",
                              sample("photos"), sample("photos")}),
                   "past its limit");
}

}  // namespace
}  // namespace convscope::test
