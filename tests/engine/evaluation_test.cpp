#include "engine/data/evaluation.hpp"

#include <fmt/core.h>

#include "engine/model/input.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

class Datasets : public testing::Test {
protected:
    Datasets() {
        scratch.copy(sample("digits/3.png"), "my digits/a 1.png");
        scratch.copy(sample("digits/8.png"), "my digits/b.png");
    }
    std::vector<int> labels_of(const std::string& list) const {
        return open_dataset(scratch.write("list.txt", list), model).labels;
    }

    Scratch scratch;
    Model model = load_model("lenet5");
};

TEST_F(Datasets, AListReadsTheSameHoweverItWasSaved) {
    for (
        const std::string& list : {
            "my digits/a 1.png 3\nmy digits/b.png 8"s,
            "./my digits/a 1.png, 3\n\n# note\nmy digits/b.png, 8\n\n"s,
            "\xEF\xBB\xBFpath,label\r\nmy digits/a 1.png,3\r\nmy digits/b.png,8\r\n,\r\n"s,
            "My digits;\r\"path\";\"label\"\r\"my digits/a 1.png\";\"3\";\r\"my digits/b.png\";8.0;\r"s,
            "path,label,note\nmy digits/a 1.png,3,odd\nmy digits/b.png,8,"s,
            "label,filename\n3,my digits/a 1.png\n8,my digits/b.png"s,
            "id,Path,Label,split\n0,my digits/a 1.png,3,test\n1,my digits/b.png,8,test"s,
            "\tfile\tdigit\tclass\n0\tmy digits/a 1.png\t5\t3\n1\tmy digits/b.png\t5\t8"s,
            "Bild;Ziffer;Teil\nmy digits/a 1.png;3;Test\nmy digits/b.png;8;Test"s,
            "3 \"my digits/a 1.png\"\n8 \"my digits/b.png\""s,
            "my digits\\a 1.png\t3\nmy digits\\b.png\t8\n"s,
        }) {
        EXPECT_THAT(labels_of(list), ElementsAre(3, 8)) << list;
    }
    std::string utf16 = "\xFF\xFE";
    for (const char c : "my digits/b.png\t8\r\n"s) utf16 += {c, '\0'};
    EXPECT_THAT(labels_of(utf16), ElementsAre(8));
}

TEST_F(Datasets, AListsFaultsAreNamedByLine) {
    EXPECT_THAT([&] { labels_of("my digits/b.png,8\nmy digits/b.png,10"); },
                refuses_with("list.txt: line 2: '10' is neither"));
    EXPECT_THAT([&] { labels_of("my digits/b.png,eight"); }, refuses_with("line 1: 'eight'"));
    EXPECT_THAT([&] { labels_of("my digits/b.png,8,1\nmy digits/b.png,3,2"); },
                refuses_with("which column holds the class"));
    EXPECT_THAT([&] { labels_of("b.png"); }, refuses_with("line 1: a path and a label are needed"));
    EXPECT_THAT([&] { labels_of("path,label\n"); }, refuses_with("no labelled images"));
}

TEST_F(Datasets, AHashStartsACommentOnlyIfThereIsNoSuchFile) {
    scratch.copy(sample("digits/1.png"), "#1.png");
    EXPECT_THAT(labels_of("#1.png,1\n#2.png,2\nmy digits/b.png,8"), ElementsAre(1, 8));
}

TEST_F(Datasets, NamesMatchInEitherNormalForm) {
    model.card.labels.names = {"a", "Caf\u00e9"};
    const Path file = scratch.copy(sample("digits/1.png"), "e\u0301.png");
    const Dataset dataset = open_dataset(scratch.write("list", "\u00e9.png,CAFE\u0301"), model);
    EXPECT_THAT(dataset.labels, ElementsAre(1));
    EXPECT_THAT(dataset.files, ElementsAre(file));
}

TEST_F(Datasets, AListCountsFromOneWhereItsLabelsDo) {
    model.card.labels = {{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"}, {}, 1};
    EXPECT_THAT(labels_of("my digits/b.png,1\nmy digits/b.png,10"), ElementsAre(0, 9));
    EXPECT_THAT(labels_of("my digits/b.png,1\nmy digits/b.png,0"), ElementsAre(1, 0));
}

TEST_F(Datasets, PicturesAreFoundByContentAtAnyDepthAndThroughLinks) {
    const Path bare = scratch.copy(sample("digits/1.png"), "set/1/deep/er/scan.dat");
    const Path broken = scratch.write("set/1/broken.JPG", "no picture");
    scratch.write("set/1/notes.txt", "no picture");
    std::filesystem::create_directory_symlink(scratch / "my digits", scratch / "set/1/linked");
    std::filesystem::create_directory_symlink(scratch / "set", scratch / "set/1/up");
    scratch.copy(sample("digits/2.png"), "set/2/a.png");
    EXPECT_THAT(inputs_in(scratch / "set/1"),
                ElementsAre(broken, bare, scratch / "set/1/linked/a 1.png",
                            scratch / "set/1/linked/b.png"));
    EXPECT_THAT(open_dataset(scratch / "set", model).labels, ElementsAre(1, 1, 1, 1, 2));
}

class UnlabelledFolders : public testing::Test {
protected:
    /// In the natural order of the folders' names.
    static std::vector<int> classes_of(const std::vector<std::string>& folders, int classes,
                                       std::optional<FolderOrder> order = std::nullopt) {
        const Scratch scratch;
        const Model model = load_model(
            write_model(scratch, fmt::format("1 {}", classes), node("Softmax", "x", "y")));
        for (const std::string& name : folders)
            scratch.copy(sample("digits/1.png"), Path("set") / name / "a.png");
        return open_dataset(scratch / "set", model, order).labels;
    }
};

TEST_F(UnlabelledFolders, GoByPythonsSortedOrder) {
    EXPECT_THAT(classes_of({"ant", "Bee", "cat"}, 3), ElementsAre(1, 0, 2));
    EXPECT_THAT([&] { classes_of({"ant", "cat"}, 3); },
                refuses_with("2 class folders for the 3 classes"));
    EXPECT_THAT([&] { classes_of({"train", "val"}, 2); }, refuses_with("are splits"));
}

TEST_F(UnlabelledFolders, NumbersThatSortOtherwiseNeedAnOrder) {
    const std::vector<std::string> some{"1", "2", "10"};
    EXPECT_THAT([&] { classes_of(some, 11); },
                refuses_with("'2' is class 2 by its number, and class 3"));
    EXPECT_THAT(classes_of(some, 11, FolderOrder::Number), ElementsAre(1, 2, 10));
    EXPECT_THAT(classes_of(some, 11, FolderOrder::Name), ElementsAre(1, 3, 2));
    EXPECT_THAT(classes_of({"0", "9"}, 10), ElementsAre(0, 9));
    EXPECT_THAT(classes_of({"1", "2", "3"}, 3), ElementsAre(0, 1, 2));
}

TEST_F(Datasets, ClassFoldersGoByLabelIdOrNumber) {
    model.card.labels.names = {"zero", "Siamese cat", "crane", "crane"};
    model.card.labels.ids = {"n00", "n01", "n02", "n03"};
    for (const char* name : {"9", "n03", "siamese_cat"})
        scratch.copy(sample("digits/1.png"), Path("set") / name / "a.PNG");
    scratch.write("set/9/notes.txt", "not an image");
    EXPECT_THAT(open_dataset(scratch / "set", model).labels, ElementsAre(9, 3, 1));
    scratch.copy(sample("digits/1.png"), "set/crane/a.png");
    EXPECT_THAT([&] { open_dataset(scratch / "set", model); },
                refuses_with("several classes are called 'crane'"));
}

TEST_F(Datasets, IdxDigitsAreFedAsTheyAre) {
    std::string images = "\0\0\x08\3\0\0\0\1\0\0\0\x1c\0\0\0\x1c\x33"s + std::string(783, '\0');
    scratch.write("t10k-images.idx3-ubyte", images);
    scratch.write("t10k-labels.idx1-ubyte", "\0\0\x08\1\0\0\0\1\7"s);
    const Dataset dataset = open_dataset(scratch.path(), model);
    EXPECT_THAT(dataset.labels, ElementsAre(7));
    EXPECT_EQ(load_input(dataset.files[0], model).values[0], 0.2F);
    images.pop_back();
    scratch.write("t10k-images.idx3-ubyte", images);
    EXPECT_THAT([&] { open_dataset(scratch.path(), model); },
                refuses_with("idx3-ubyte: the IDX file is truncated"));
}

using Evaluating = OnDevice;

Evaluation evaluated(
    const Model& model, DeviceKind device, const Dataset& dataset,
    const LeftOut& left_out = [](const std::string&) {}) {
    return evaluation_of(
        score_all(model, dataset, {{device}}, [](int) {}, left_out).rows(), dataset.labels);
}

TEST_P(Evaluating, CountsHitsAcrossAShortLastBatch) {
    const Scratch scratch;
    const Model model = load_model("lenet5");
    std::string list;
    for (int i = 0; i < 300; ++i) {
        list += fmt::format("{},{}\n", sample(fmt::format("digits/{}.png", i % 10)).string(),
                            (i < 270 ? i : i + 1) % 10);
    }
    const Evaluation accuracy =
        evaluated(model, GetParam(), open_dataset(scratch.write("list", list), model));
    EXPECT_EQ(accuracy.count, 300);
    EXPECT_DOUBLE_EQ(accuracy.top1, 0.9);
}

TEST_P(Evaluating, APictureThatCannotBeReadIsListedAndTheRestAreScored) {
    const Scratch scratch;
    const Model model = load_model("lenet5");
    scratch.write("broken.png", "no picture");
    for (const char* name : {"3.png", "8.png"}) scratch.copy(sample("digits") / name, name);
    const Dataset dataset =
        open_dataset(scratch.write("list", "gone.png,1\n3.png,3\nbroken.png,1\n8.png,8"), model);
    std::vector<std::string> causes;
    const Evaluation accuracy = evaluated(
        model, GetParam(), dataset, [&](const std::string& cause) { causes.push_back(cause); });
    EXPECT_EQ(std::tuple(accuracy.count, accuracy.left_out, accuracy.top1), std::tuple(2, 2, 1.0));
    EXPECT_THAT(causes, ElementsAre(testing::HasSubstr("gone.png: no such file"),
                                    testing::HasSubstr("broken.png")));
}

TEST_P(Evaluating, Lenet5ScoresWhatItsCardSaysOnMnist) {
    SKIP_IF_ABSENT(outside_data("mnist"));
    const Model model = load_model("lenet5");
    const Evaluation accuracy =
        evaluated(model, GetParam(), open_dataset(outside_data("mnist"), model));
    EXPECT_EQ(accuracy.count, 10'000);
    EXPECT_GE(accuracy.top1, 0.992);
    EXPECT_THAT(model.card.accuracy,
                testing::StartsWith(fmt::format("{:.2f}%", 100 * accuracy.top1)));
}

INSTANTIATE_ON(Evaluating, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
