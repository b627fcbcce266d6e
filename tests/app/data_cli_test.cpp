// The modes that take a whole data set.
#include <fmt/core.h>

#include "engine/image/codecs/codec.hpp"
#include "tests/app/verifying_fixture.hpp"

namespace convscope::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class DataModes : public OnDevice {
protected:
    DataModes() {
        scratch.copy(sample("digits/1.png"), "set/1/a.png");
        scratch.copy(sample("digits/7.png"), "set/1/b.png");
        scratch.copy(sample("digits/7.png"), "set/7/a.png");
    }
    static Outcome run(Words words, const std::string& model = "lenet5") {
        words.insert(words.begin(), {"--model", model, "--device", device_key(GetParam())});
        return convscope(words);
    }
    Path tensor(const std::string& name, const Shape& shape, const Floats& values) const {
        return scratch.write(name, encode_npy({shape, values}));
    }

    Scratch scratch;
};

TEST_P(DataModes, EvaluateGivesEachClassAndTheConfusions) {
    const auto report = json_lines(run({"--evaluate", scratch / "set", "--json"})).at(0);
    EXPECT_EQ(report["classes"],
              R"([{"index": 1, "label": "1", "count": 2, "precision": 1, "recall": 0.5},
                                   {"index": 7, "label": "7", "count": 1, "precision": 0.5, "recall": 1}])"_json);
    EXPECT_EQ(report["confusion"],
              R"([{"true": 1, "predicted": 1, "count": 1}, {"true": 1, "predicted": 7, "count": 1},
                                     {"true": 7, "predicted": 7, "count": 1}])"_json);
    EXPECT_THAT(run({"--evaluate", scratch / "set"}).out, HasSubstr("1  1 taken for 7"));
}

TEST_P(DataModes, RowsKeepFormulasAsTextAndReplaceOnlyTheirOwnFile) {
    const Path model = write_model(scratch, "1 3", node("Softmax", "x", "y"));
    const Path labels = scratch.write("names.json", R"j(["=SUM(A1)", "a, \"b\"", "c"])j");
    tensor("t.npy", {1, 3}, {0, 9, 0});
    const Words words{"--evaluate", scratch.write("list.csv", "t.npy,0"),
                      "--labels",   labels,
                      "--out",      scratch / "rows.csv"};
    const Outcome outcome = run(words, model);
    EXPECT_THAT(outcome.out, testing::StartsWith("1 images: top-1 0.00%\n")) << outcome.err;
    const std::string rows = read_file(scratch / "rows.csv");
    EXPECT_THAT(rows, HasSubstr(R"j(t.npy",0,"'=SUM(A1)",1,"a, ""b""",0,0.999)j"));
    EXPECT_EQ(std::ranges::count(rows, '\n'), 2);
    EXPECT_EQ(run(words, model).status, 0);
    scratch.write("rows.csv", rows + "my note\n");
    expect_refusal(run(words, model), "not one that convscope wrote");
    expect_refusal(
        run({"--evaluate", scratch / "list.csv", "--out", scratch / "list.csv", "--force"}, model),
        "an input of the same command");
}

TEST_P(DataModes, CachedScoresDoNotStandInForAPresetThatIsLeftOut) {
    const Path model = write_model(
        scratch, "1 1 28 28",
        node("Flatten", "x", "f") + filled("w", "784 10", 7840, 1) + node("MatMul", "f w", "y"));
    for (const char* preset : {"0..1", "torchvision", "raw"})
        EXPECT_EQ(run({"--evaluate", scratch / "set", "--preset", preset}, model).status, 0)
            << preset;
    EXPECT_EQ(run({"--evaluate", scratch / "set"}, model).status, 2);
}

TEST_P(DataModes, EveryModeTakesAListAndAnIdxFile) {
    const Path list = scratch.write("list.csv", "path,label\nset/1/a.png,1\nset/7/a.png,7\n");
    std::string images = "\0\0\x08\3\0\0\0\2\0\0\0\x1c\0\0\0\x1c"s;
    for (const char* name : {"digits/1.png", "digits/7.png"}) {
        const Image digit = read_image(sample(name));
        images.append(digit.samples.begin(), digit.samples.end());
    }
    for (const Path& set : {list, scratch.write("my-images-idx3-ubyte", images)}) {
        const auto tops = json_lines(run({"--predict", set, "--json"}));
        ASSERT_EQ(tops.size(), 2) << set;
        EXPECT_EQ(tops[0]["top"][0]["index"], 1);
        EXPECT_EQ(tops[1]["top"][0]["index"], 7);
        EXPECT_EQ(json_lines(run({"--export", scratch / "r.npz", set, "--json"})).at(0)["inputs"],
                  2);
        EXPECT_EQ(run({"--verify", "--reference", scratch / "r.npz", set}).status, 0);
        EXPECT_EQ(json_lines(run({"--compare", "lenet5", set, "--json"})).at(0)["inputs"], 2);
        EXPECT_EQ(
            json_lines(run({"--explain", "gradient", set, "--out", scratch / "maps", "--json"}))
                .at(1)["class"],
            7);
        EXPECT_THAT(run({"--explain", "top9", set, "--out", scratch / "top.png"}).out,
                    HasSubstr("in 2 photos"));
    }
}

TEST_P(DataModes, FeaturesHaveARowForEachInputThatWasRead) {
    const Path model = write_model(scratch, "1 2 1 2", node("Relu", "x", "y"));
    const Path first = tensor("in/é.npy", {1, 2, 1, 2}, {1, 3, -2, 4});
    scratch.write("in/f.npy", "broken");
    tensor("in/ü.npy", {1, 2, 1, 2}, {0, 0, 5, 7});
    TextArrays text;
    const auto features = [&](const std::string& pooling) {
        EXPECT_EQ(run({"--features", scratch / "f.npz", "--layer", "y", "--pool", pooling,
                       scratch / "in"},
                      model)
                      .status,
                  2);
        return read_npz(scratch / "f.npz", &text).at("features").tensor;
    };
    EXPECT_THAT(features("mean").values, ElementsAre(2, 2, 0, 6));
    EXPECT_THAT(features("max").values, ElementsAre(3, 4, 0, 7));
    EXPECT_THAT(features("none").shape, ElementsAre(2, 2, 1, 2));
    // The scratch folder's name has one accent too.
    EXPECT_THAT(text["inputs"],
                HasSubstr(fmt::format("'<U{}', 'fortran_order': False, 'shape': (2,)",
                                      first.native().size() - 2)));
    EXPECT_THAT(text["inputs"], HasSubstr("/\0\0\0\xFC\0\0\0.\0\0\0"s));
}

TEST_P(DataModes, AFolderOfExplanationsMirrorsTheInputsAndSparesOtherFiles) {
    scratch.copy(sample("digits/2.png"), "set/7/a.jpg");
    const Words words{"--explain", "gradcam", scratch / "set", "--out", scratch / "set/why"};
    for (int round = 0; round < 2; ++round) EXPECT_EQ(std::ranges::count(run(words).out, '\n'), 4);
    ASSERT_EQ(
        run({"--explain", "gradcam", scratch / "set/1/b.png", "--out", scratch / "one.png"}).status,
        0);
    EXPECT_EQ(read_image(scratch / "set/why/1/b.png"), read_image(scratch / "one.png"));
    EXPECT_NE(read_image(scratch / "set/why/7/a.jpg.png"),
              read_image(scratch / "set/why/7/a.png.png"));

    scratch.write("mine/a.png", "my own");
    expect_refusal(run({"--explain", "gradcam", scratch / "set/1", "--out", scratch / "mine"}),
                   "not one that convscope wrote");
    EXPECT_FALSE(std::filesystem::exists(scratch / "mine/b.png"));
    EXPECT_EQ(
        run({"--explain", "gradcam", scratch / "set/1", "--out", scratch / "set/1", "--force"})
            .status,
        0);
    EXPECT_EQ(read_file(scratch / "set/1/a.png"), read_file(sample("digits/1.png")));
    expect_refusal(run({"--explain", "gradcam", scratch / "set", "--out", scratch / "all.png"}),
                   "--out FOLDER");
}

TEST_P(DataModes, AblateActsInEachMode) {
    const Path model = write_model(
        scratch, "1 3", node("Relu", "x", "h:0") + node("Neg", "h:0", "n") + node("Neg", "n", "y"));
    const Path input = tensor("t.npy", {1, 3}, {5, 2, 1});
    const auto ablated = [&](Words words) {
        words.insert(words.begin(),
                     {"--output-kind", "logits", "--json", "--ablate", "h:0:0", "h:0:2=3"});
        return json_lines(run(words, model)).at(0);
    };
    EXPECT_EQ(ablated({"--predict", input})["top"][0]["index"], 2);
    EXPECT_EQ(ablated({"--evaluate", scratch.write("list", "t.npy,2")})["top1"], 1);
    ablated({"--features", scratch / "f.npz", "--layer", "y", input});
    EXPECT_THAT(read_npz(scratch / "f.npz").at("features").tensor.values, ElementsAre(0, 2, 3));
    ablated({"--export", scratch / "r.npz", input});
    EXPECT_THAT(read_npz(scratch / "r.npz").at("y").tensor.values, ElementsAre(0, 2, 3));
    EXPECT_EQ(ablated({"--verify", "--reference", scratch / "r.npz"})["verdict"], "passed");
    EXPECT_EQ(run({"--verify", "--reference", scratch / "r.npz"}, model).status, 1);
    EXPECT_EQ(ablated({"--compare", model, input})["first_departure"], "h:0");
    expect_refusal(run({"--predict", input, "--ablate", "h:0:3"}, model), "has channels 0 to 2");
    expect_refusal(run({"--predict", input, "--ablate", "h=1"}, model), "is not LAYER:CHANNEL");
}

TEST_P(DataModes, AClassIsFoundByItsName) {
    const Words words{"--explain", "gradcam", sample("photos/cat.jpg"), "--out", scratch / "a.npz",
                      "--json",    "--class"};
    const auto with = [&](const std::string& name) {
        Words all = words;
        all.push_back(name);
        return run(all, "zfnet");
    };
    EXPECT_EQ(json_lines(with("egyptian")).at(0)["class"], 285);
    expect_refusal(with("terrier"), "Border terrier (182)");
}

INSTANTIATE_ON(DataModes, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
