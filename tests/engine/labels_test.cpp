#include "engine/model/card/labels.hpp"

#include <fmt/format.h>

#include "engine/base/assets.hpp"
#include "engine/model/card/card.hpp"
#include "engine/model/model.hpp"
#include "tests/support/onnx_files.hpp"

namespace convscope::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Labels, EveryUsualFormGivesTheSameNames) {
    for (const std::string& text :
         {"café\nsea lion\nant\n"s,
          "\xEF\xBB\xBF"
          "café\r\n\r\nsea lion\r\n\r\nant\r\n"s,
          "\xFF\xFE"
          "c\0a\0f\0\xE9\0\r\0s\0e\0a\0 \0l\0i\0o\0n\0\r\0a\0n\0t\0"s,
          "label\ncafé\nsea lion\nant"s,
          "Animals and so on\ncafé\nsea lion\nant"s,
          "my things\n\ncafé\nsea lion\nant"s,
          "things\n======\ncafé\nsea lion\nant"s,
          "# by hand\ncafé\n#old\nsea lion\nant"s,
          "\"café\",\n\"sea lion\",\n\"ant\",\n,\n"s,
          "café,sea lion,ant"s,
          "0 café\n1 sea lion\n2 ant"s,
          "2: ant\n0: café\n1: sea lion"s,
          "My list\n1. café\n2. sea lion\n3. ant"s,
          "3,ant\n1,café\n2,\"sea lion\""s,
          "id,name\n2.0,ant,\n0.0,café,\n1.0,sea lion,"s,
          "Results;\nName;Index\nant;2\ncafé;0\nsea lion;1"s,
          ",class_id,class_name\n0,2,ant\n1,0,café\n2,1,sea lion"s,
          "\tname\n0\tcafé\n1\tsea lion\n2\tant"s,
          "index,mid,display_name\n0,/m/a,café\n1,/m/b,sea lion\n2,/m/c,ant"s,
          "name,count\ncafé,70\nsea lion,81\nant,90"s,
          "ant 2\ncafé 0\nsea lion 1"s,
          "2.0e+00,ant\n0.0e+00,café\n1.0e+00,sea lion"s,
          "['café', 'sea lion', 'ant']"s,
          "# mine\nclasses = (\n 'caf\\xe9',\n \"sea lion\",  # no seal\n 'ant',\n)"s,
          "{0: 'café',\n 2: 'ant',\n 1: 'sea lion'}"s,
          "n01440764 café\nn01443537 sea lion\nn01484850 ant"s,
          R"(["café", "sea lion", "ant"])"s,
          R"({"1": "sea lion", "0": "café", "2": "ant"})"s,
          R"({"sea lion": 1, "café": 0, "ant": 2})"s,
          R"({"0": ["n1", "café"], "1": ["n2", "sea lion"], "2": ["n3", "ant"]})"s,
          R"({"id2label": {"0": "café", "1": "sea lion", "2": "ant"}, "x": 1})"s}) {
        EXPECT_THAT(parse_labels(text, 3).names, ElementsAre("café", "sea lion", "ant")) << text;
    }
}

TEST(Labels, NamesThatLookLikeSyntaxStayWhole) {
    for (const std::vector<std::string>& names : std::vector<std::vector<std::string>>{
             {"0", "1", "2"},
             {"1 cup", "2 cups", "3 cups"},
             {"Level 1", "Level 2", "Level 3"},
             {"20 mph", "30 mph", "stop"},
             {"#", ",", "\"", "["},
             {"tench, Tinca tinca", "goldfish, Carassius auratus", "hen"},
             {"name", "date", "total"}}) {
        const std::string text = fmt::format("{}\n", fmt::join(names, "\n"));
        EXPECT_EQ(parse_labels(text, static_cast<int>(names.size())).names, names);
    }
    EXPECT_THAT(parse_labels("0,tench, Tinca tinca\n1,hen\n2,cock, rooster", 3).names,
                ElementsAre("tench, Tinca tinca", "hen", "cock, rooster"));
}

TEST(Labels, FaultsAreNamed) {
    EXPECT_THAT([] { parse_labels(R"({"0": "a", "2": "b"})", 2); }, refuses_with("there is no 1"));
    EXPECT_THAT([] { parse_labels("0,a\n1,b\n1,c", 3); },
                refuses_with("two classes have the number 1"));
    EXPECT_THAT([] { parse_labels("id,name\n2,a\nn/a,b\n0,c", 3); },
                refuses_with("line 3: 'n/a' does not fit"));
    // Windows-1252, Windows-1251 and UTF-16 with no mark.
    for (const std::string& text : {"caf\xE9"s, "\xEA\xEE\xF2"s, "a\0b\0"s})
        EXPECT_THAT([&] { parse_labels(text, 1); }, refuses_with("save it as UTF-8"));
}

TEST(Labels, AHundredThousandInJsonKeepTheirPlaces) {
    std::string text = "{";
    for (int i = 99'999; i >= 0; --i)
        text += fmt::format(R"("{0}": "c{0}"{1})", i, i > 0 ? "," : "}");
    EXPECT_EQ(parse_labels(text, 100'000).names.at(54'321), "c54321");
}

class ModelLabels : public testing::Test {
protected:
    Path classifier(int classes, const std::string& card = "") {
        return write_model(scratch, fmt::format("1 {}", classes),
                           node("Relu", "x", "a") + node("Exp", "a", "b") +
                               node("Add", "a b", "logits") + node("Softmax", "logits", "y"),
                           13, card);
    }

    Scratch scratch;
};

TEST_F(ModelLabels, ACountThatDiffersStopsUnlessACardHoldsIt) {
    for (const char* text : {"a\nb", "a\nb\nc\nd", "label\na\nb"}) {
        EXPECT_THAT(
            [&] { load_model(classifier(3), {.labels_file = scratch.write("x.txt", text)}); },
            refuses_with("labels for 3 classes"));
    }
    const Model stored = load_model(classifier(3, R"({"format": 2, "labels": ["a", "b"]})"));
    EXPECT_EQ(stored.label(0), "class 0");
    EXPECT_THAT(stored.warnings(), ElementsAre(HasSubstr("2 labels for 3 classes")));
    EXPECT_TRUE(load_model(classifier(3, R"({"format": 2, "labels": []})")).warnings().empty());
}

TEST_F(ModelLabels, SavingKeepsStoredLabelsThatAreNotUsed) {
    const Path file = classifier(3);
    scratch.write("model.convscope.json", R"({"format": 2, "labels": ["a", "b"]})");
    save_choices(load_model(file), {.fit = Fit::Pad});
    EXPECT_THAT(read_card_beside(file).labels.value().names, ElementsAre("a", "b"));
}

TEST_F(ModelLabels, BelongToTheCardsOwnOutput) {
    const Path file = classifier(2, R"({"labels": ["a", "b"], "output": "probabilities"})");
    const Model inner = load_model(file, {.output_name = "b"});
    EXPECT_EQ(std::tuple(inner.label(1), inner.card.output),
              std::tuple("class 1", OutputKind::Scores));
    EXPECT_EQ(load_model(file, {.output_name = "logits"}).label(1), "b");
}

TEST_F(ModelLabels, ImageNetsMakeRoomForABackgroundClass) {
    const Model model = load_model(classifier(1001), {.labels_file = kImageNetLabels});
    EXPECT_EQ(std::tuple(model.label(0), model.label(2)), std::tuple("background", "goldfish"));
}

TEST_F(ModelLabels, AFileIsTakenUnaskedOnlyIfItIsThisModels) {
    scratch.write("Labels.txt", "a\nb\n");
    EXPECT_EQ(load_model(classifier(3)).label(0), "class 0");
    scratch.write("classes.txt", "r\ng\nb\n");
    EXPECT_EQ(load_model(classifier(3)).label(0), "r");
    scratch.copy(classifier(3), "neighbour.onnx");
    EXPECT_EQ(load_model(classifier(3)).label(0), "class 0");
    scratch.write("model_labels.txt", "x\ny\nz\n");
    EXPECT_EQ(load_model(classifier(3)).label(0), "x");
}

TEST_F(ModelLabels, ImageNetsAreTakenUnaskedOnlyIfTheSamplesConfirmThem) {
    const Path other = write_model(
        scratch, "1 3 8 8", filled("w", "1000 3 8 8", 192'000, 0.5F) + node("Conv", "x w", "y"));
    EXPECT_EQ(load_model(other, {.preset = "torchvision"}).label(1), "class 1");
    const Path bare =
        scratch.write("model.onnx", OnnxFile(model_file("zfnet")).bytes_with({}, "{}"));
    EXPECT_EQ(load_model(bare).label(1), "goldfish");
}

}  // namespace
}  // namespace convscope::test
