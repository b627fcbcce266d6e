#include <set>
#include <sstream>

#include <pugixml.hpp>
#include <stb_image.h>

#include "app/views/registry.hpp"
#include "engine/image/codecs/codec.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace convscope::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;

class Figures : public testing::Test {
protected:
    Outcome run(const std::string& name, Words flags) const {
        flags.insert(flags.end(),
                     {"--model", "lenet5", "--device", "cpu", "--figure", scratch / name});
        return convscope(flags);
    }

    Path made(const std::string& name, const Words& flags = {}) const {
        const Outcome outcome = run(name, flags);
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return scratch / name;
    }

    static Words texts_in(const Path& svg) {
        pugi::xml_document document;
        EXPECT_TRUE(document.load_file(svg.c_str()));
        Words texts;
        for (const pugi::xpath_node& each : document.select_nodes("//text"))
            texts.emplace_back(each.node().text().get());
        return texts;
    }

    const Scratch scratch;
    const PrivateCache cache;
};

TEST_F(Figures, AUsersLabelStaysTextInAnSvgAndAPdf) {
    const std::string label = "<b>七 & \"é\"</b>";
    const Path labels = scratch.write("labels.txt", "a\nb\nc\nd\ne\nf\ng\n" + label + "\ni\nj\n");
    const Words flags{
        "--method", "gradcam", "--labels", labels, "--title", "50% </svg>", sample("digits/7.png")};
    EXPECT_THAT(texts_in(made("a.svg", flags)),
                IsSupersetOf(Words{"50% </svg>", label + " (class 7), at relu2", "0"}));
    const std::string read = run_process({"pdftotext", made("a.pdf", flags), "-"}).out;
    for (const char* words : {"50% </svg>", "LeNet-5", "relu2", "七", "\"é\"</b>"})
        EXPECT_THAT(read, HasSubstr(words));
}

TEST_F(Figures, TheSizeAndTheBackgroundAreAsAsked) {
    for (const auto& [background, alpha] : {std::pair("white", 255), std::pair("clear", 0)}) {
        const Path file =
            made("a.png", {"--size", "700x420", "--scale", "1.5", "--background", background});
        int width = 0;
        int height = 0;
        const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
            stbi_load(file.c_str(), &width, &height, nullptr, 4), stbi_image_free);
        ASSERT_EQ(std::pair(width, height), std::pair(1050, 630));
        EXPECT_EQ(pixels.get()[3], alpha);
        EXPECT_EQ(pixels.get()[0], alpha);
    }
}

TEST_F(Figures, AMapIsUprightAndColouredByItsValues) {
    // The input's own map: bright in its top left quarter alone.
    Image picture = Image::black(28, 28, 1);
    for (int y = 0; y < 14; ++y) std::fill_n(picture.at(0, y), 14, 255);
    const Path input = scratch.write("corner.png", encode_png(picture));
    const Image figure =
        read_image(made("a.png", {input, "--fit", "stretch", "--layer", "input", "--scale", "1"}));
    const auto lightness = [&](int right, int down) {
        return figure.at(500 + right, 350 + down)[1];
    };
    EXPECT_LT(lightness(-100, -100), 100);
    for (const auto& [right, down] :
         {std::pair(100, -100), std::pair(-100, 100), std::pair(100, 100)})
        EXPECT_NEAR(lightness(right, down), 242, 2);
}

TEST_F(Figures, EveryViewExportsWithoutItsControls) {
    for (const app::ViewType& view : app::view_types()) {
        if (!view.is_offered_for(load_model("lenet5"))) continue;
        Words flags{"--view", std::string(view.id)};
        if (view.id == "compare") flags.insert(flags.end(), {"--ablate", "relu1:0"});
        if (view.id == "diff") flags.insert(flags.end(), {"--compare", "lenet5"});
        if (view.id == "data") flags.emplace_back(sample("digits"));
        const Words texts = texts_in(made("a.svg", flags));
        EXPECT_GT(texts.size(), 2) << view.id;
        EXPECT_THAT(texts, testing::Each(testing::Not(
                               testing::ContainsRegex("^(Sort|Fit|Start|Range)$|[Cc]lick"))))
            << view.id;
    }
}

TEST_F(Figures, MethodsAreColumnsAndPicturesAreRows) {
    const Words texts = texts_in(made("a.svg", {"--methods", "gradcam,integrated",
                                                sample("digits/3.png"), sample("digits/7.png")}));
    EXPECT_THAT(texts, IsSupersetOf({"Input", "Grad-CAM", "Integrated", "3", "7",
                                     "LeNet-5 · CAMs at relu2"}));
    EXPECT_THAT(texts, Contains(testing::StartsWith("0 to ")).Times(4));
}

TEST_F(Figures, MethodsTakeAContrastAndTheirOptions) {
    for (const char* flag : {"--methods=gradcam,integrated", "--method=integrated"}) {
        const Words flags{flag, "--versus", "8", sample("digits/3.png")};
        const Words plain = texts_in(made("a.svg", flags));
        EXPECT_THAT(plain, Contains("3 rather than 8")) << flag;
        Words blurred = flags;
        blurred.insert(blurred.end(), {"--baseline", "blur"});
        EXPECT_NE(texts_in(made("b.svg", blurred)), plain) << flag;
    }
}

TEST_F(Figures, ACellWithNoMapSaysWhy) {
    EXPECT_THAT(
        texts_in(made("a.svg", {"--methods", "gradcam", "--versus", "7", "--size", "1000x640",
                                sample("digits/3.png"), sample("digits/7.png")})),
        Contains(HasSubstr("No map of 7.png by gradcam: 7 is the class that is explained")));
}

TEST_F(Figures, EachAnimationHasFramesThatDiffer) {
    for (const auto& [flags, frames] :
         {std::pair(Words{"--view", "train"}, 40),
          std::pair(Words{"--view", "distort", "--sweep", "turn"}, 41),
          std::pair(Words{"--method", "maximize"}, 32),
          std::pair(Words{"--view", "arithmetic", "--layer", "conv1"}, 48)}) {
        Words all = flags;
        all.insert(all.end(), {"--size", "640x400"});
        const Outcome read = run_process({"ffmpeg", "-v", "error", "-i", made("a.gif", all),
                                          "-fps_mode", "passthrough", "-f", "framehash", "-"});
        std::vector<std::string> hashes;
        std::istringstream lines(read.out);
        for (std::string line; std::getline(lines, line);) {
            if (!line.starts_with('#')) hashes.push_back(line.substr(line.rfind(' ')));
        }
        EXPECT_EQ(read.err, "");
        EXPECT_EQ(hashes.size(), frames) << flags[1];
        EXPECT_GT(std::set(hashes.begin(), hashes.end()).size(), frames * 3 / 4) << flags[1];
    }
}

TEST_F(Figures, WhatCannotBeDrawnIsRefusedAndWritesNothing) {
    for (const auto& [name, flags, cause] :
         std::vector<std::tuple<std::string, Words, std::string>>{
             {"a.jpg", {}, "must end in .png, .svg or .pdf"},
             {"a.gif", {}, "Maps has no animation"},
             {"a.gif", {"--view", "train", "--background", "clear"}, "white background"},
             {"a.svg", {"--method", "gradcam", "--layer", "fc3"}, "needs a layer with maps"},
             {"a.svg", {"--view", "compare"}, "nothing to draw"},
             {"a.svg", {"--view", "tokens"}, "does not suit"},
             {"a.svg", {"--methods", "top9"}, "top9 gives no map"},
             {"a.svg", {"--methods", "gradcam", "--view", "maps"}, "--view does not apply"},
             {"a.svg", {"--methods", "gradcam", "--steps", "9"}, "applies to none of the"},
             {"a.svg", {"--versus", "1"}, "needs --method or --methods"},
             {"a.svg", {"--method", "gradcam", "--steps", "9"}, "applies to none of the"},
             {"a.svg",
              {"--method", "gradcam", "--view", "maps", "--versus", "1"},
              "--view explain"},
             {"a.svg", {"--method", "gradcam", "--class", "1", "--versus", "1"}, "another class"},
             {"a.svg",
              {"--method", "gradient", "--channel", "1", "--versus", "1"},
              "another class"},
             {"a.svg", {"--size", "100x100"}, "from 640x400"}}) {
        const Outcome outcome = run(name, flags);
        EXPECT_EQ(outcome.status, 2) << cause;
        EXPECT_THAT(outcome.err, HasSubstr(cause));
        EXPECT_FALSE(std::filesystem::exists(scratch / name));
    }
}

TEST_F(Figures, OnlyItsOwnUneditedFileIsReplaced) {
    for (const char* name : {"a.svg", "a.pdf", "a.png", "a.gif"}) {
        const Words flags{"--method", "maximize", "--size", "640x400", "--scale", "0.5"};
        made(name, flags);
        const std::string edited = read_file(made(name, flags)) + " ";
        scratch.write(name, edited);
        EXPECT_THAT(run(name, flags).err, HasSubstr("--force"));
        EXPECT_EQ(read_file(scratch / name), edited);
    }
}

}  // namespace
}  // namespace convscope::test
