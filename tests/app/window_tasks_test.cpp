// Detectors, segmenters, embeddings, transformers, volumes and signals in the real window.
#include <fmt/format.h>

#include "engine/image/codecs/codec.hpp"
#include "tests/app/window_fixture.hpp"
#include "tests/support/onnx_files.hpp"

namespace convscope::test {
namespace {

using namespace app;
using testing::HasSubstr;

class WindowTasks : public WindowFixture {
protected:
    static constexpr const char* kSteps =
        R"("preprocessing": {"preset": "0..1", "fit": "letterbox", "interpolation": "nearest"})";

    /// 128x64, with a red square at the top and a dimmer green one at the bottom.
    Path squares(const std::string& name = "squares.png", std::uint8_t red = 255) const {
        Image picture{128, 64, 3, std::vector<std::uint8_t>(std::size_t{128} * 64 * 3)};
        for (int y = 0; y < 32; ++y) {
            for (int x = 0; x < 32; ++x) {
                picture.samples[(y * 128 + 32 + x) * 3] = red;
                picture.samples[((32 + y) * 128 + 96 + x) * 3 + 1] = 200;
            }
        }
        write_file(scratch / name, encode_png(picture));
        return scratch / name;
    }

    /// From "x" to the mean colours of 4x4 "cells".
    static std::string cells() {
        return node("AveragePool", "x", "cells",
                    ints_attribute("kernel_shape", "8 8") + ints_attribute("strides", "8 8"));
    }

    Path model_of(const std::string& body, const std::string& fields = "", int opset = 13) const {
        return write_model(scratch, "1 3 32 32", body, opset,
                           fmt::format("{{{}{}}}", fields, kSteps));
    }

    /// A cell finds red or green, in a box of its own size.
    Path detector() const {
        std::string boxes;
        for (int i = 0; i < 32; ++i)
            boxes += fmt::format("{} ", (i < 16 ? i % 4 : i % 16 / 4) * 8 + 4);
        for (int i = 0; i < 32; ++i) boxes += "8 ";
        return model_of(cells() + floats("w", "2 3 1 1", "10 -10 0 -10 10 0") +
                        floats("b", "2", "-5 -5") + node("Conv", "cells w b", "logits") +
                        int64s("rows", "3", "1 2 16") + node("Reshape", "logits rows", "flat") +
                        node("Sigmoid", "flat", "scores") + floats("boxes", "1 4 16", boxes) +
                        node("Concat", "boxes scores", "y", int_attribute("axis", 1)));
    }

    Point within(const std::string& id, float across, float down) const {
        return rect(id).origin() + Point{across * rect(id).width, down * rect(id).height};
    }
    TaskSelection& task() const { return workspace->selection.task; }
    std::string summary() const {
        return explainer().figure() ? explainer().figure()->summary : explainer().refusal();
    }

    const PrivateCache cache;
};

TEST_P(WindowTasks, TheHeadIsChosenAndThenABox) {
    open(detector(), {squares()});
    choose("view.result");
    EXPECT_EQ(scene().model().task, Task::Unknown);
    click("result.choose.yolov8");
    ASSERT_EQ(task().boxes(scene()).size(), 2);
    // The letterbox's border is not shown.
    EXPECT_NEAR(rect("result.picture").width / rect("result.picture").height, 2, 0.02);

    click(within("result.picture", 7.0F / 8, 0.75F));
    EXPECT_EQ(task().box, 1);
    const Unit cell = task().chosen_cell(scene()).value();
    EXPECT_EQ(std::tuple(scene().name(cell.tensor), cell.channel, cell.position),
              std::tuple("logits", 1, 2 * 4 + 3));
    type_into("result.confidence", "98");
    EXPECT_EQ(task().boxes(scene()).size(), 1);
    type_into("result.confidence", "50");
    click(within("result.picture", 7.0F / 8, 0.75F));
    click("result.explain");
    EXPECT_THAT(summary(), HasSubstr("class 1"));
}

TEST_P(WindowTasks, AClassOrAPaintedRegionOfAMaskIsTheTarget) {
    open(model_of(filled("same", "3 1 1 1", 3, 1) +
                      node("Conv", "x same", "r", int_attribute("group", 3)) +
                      floats("w", "3 3 1 1", "0 0 0 4 0 0 0 4 0") + floats("b", "3", "1 0 0") +
                      node("Conv", "r w b", "y"),
                  R"("task": "segment", )"),
         {squares()});
    choose("view.result");
    // The shares leave out the letterbox's border.
    EXPECT_EQ(scene().result->mask.segments.at(0).share, 0.75);
    click(within("result.picture", 7.0F / 8, 0.75F));
    EXPECT_EQ(workspace->selection.class_index, 2);
    drag("result.picture", {{0.8F, 0.7F}, {0.85F, 0.75F}, {0.9F, 0.8F}});
    release();
    ASSERT_FALSE(task().region.empty());
    EXPECT_GE(task().region[0].left, 22);
    click("result.explain");
    EXPECT_THAT(summary(), HasSubstr("region"));

    click("versus");
    click("versus.1");
    EXPECT_THAT(summary(), HasSubstr("class 2 rather than class 0, in the painted region"));
    choose("view.result");
    click("result.clear");
    click("result.explain");
    EXPECT_THAT(summary(), testing::Not(HasSubstr("rather"))) << "class 0 is the largest";
    choose("method.gradient");
    click("versus");
    click("versus.1");
    EXPECT_THAT(summary(), HasSubstr("class 0 rather than class 1"));
}

TEST_P(WindowTasks, TheMostSimilarPictureIsExplained) {
    open(model_of(cells() + filled("same", "3 1 1 1", 3, 1) +
                      node("Conv", "cells same", "maps", int_attribute("group", 3)) +
                      node("GlobalMaxPool", "maps", "p") + node("Flatten", "p", "y"),
                  R"("task": "embed", )"),
         {squares(), squares("unlike.png", 0), squares("alike.png", 240)});
    choose("view.result");
    click("similar.0");
    EXPECT_EQ(task().similar_to, scratch / "alike.png");
    click("result.explain");
    EXPECT_THAT(summary(), HasSubstr("alike.png"));
}

TEST_P(WindowTasks, APatchAttendsToThoseOfItsColour) {
    const std::string heads = int_attribute("q_num_heads", 1) + int_attribute("kv_num_heads", 1) +
                              float_attribute("scale", 30);
    open(model_of(cells() + node("Concat", "cells cells", "twice", int_attribute("axis", 1)) +
                      int64s("rows", "3", "1 6 16") + node("Reshape", "twice rows", "flat") +
                      node("Transpose", "flat", "grid", ints_attribute("perm", "0 2 1")) +
                      floats("token", "1 1 6", "0 0 0 0 0 0") +
                      node("Concat", "token grid", "tokens", int_attribute("axis", 1)) +
                      node("Attention", "tokens tokens tokens", "mixed", heads) +
                      int64s("first", "", "0") +
                      node("Gather", "mixed first", "y", int_attribute("axis", 1)),
                  "", 23),
         {squares()});
    EXPECT_EQ(scene().layout(scene().model().find_layer("tokens")), (MapLayout{6, 4, 4}));
    choose("view.tokens");
    move_to(within("tokens.picture", 3.0F / 8, 0.375F));
    const Rgb8 attended = pixel(within("tokens.head.0", 3.0F / 8, 0.375F));
    move_to(within("tokens.picture", 7.0F / 8, 0.625F));
    // The hottest colour is pale, and the square itself has no green.
    EXPECT_GT(attended[1], pixel(within("tokens.head.0", 3.0F / 8, 0.375F))[1] + 80);
    click("tokens.display.components");
    EXPECT_NE(pixel(within("tokens.components", 3.0F / 8, 0.375F)),
              pixel(within("tokens.components", 7.0F / 8, 0.625F)));
}

TEST_P(WindowTasks, TheSliderChoosesAVolumesSlice) {
    Tensor volume{{1, 1, 8, 4, 4}, Floats(128, 0.0F)};
    std::ranges::fill(std::span(volume.values).last(16), 1);
    write_file(scratch / "volume.npy", encode_npy(volume));
    open(write_model(scratch, "1 1 8 4 4",
                     filled("w", "1 1 1 1 1", 1, 2) + node("Conv", "x w", "y")),
         {scratch / "volume.npy"});
    choose("view.maps");
    click_layer("y");
    move_to({600, 10});
    const Rgb8 middle = pixel(rect("channel.map").centre());
    type_into("input.slice", "7");
    EXPECT_GT(pixel(rect("channel.map").centre())[0], middle[0] + 150);
}

TEST_P(WindowTasks, AClassifierIsOfferedNoneOfTheseViews) {
    open("lenet5");
    for (const char* id : {"view.result", "view.tokens", "method.rollout"})
        EXPECT_FALSE(workspace->commands.can_run(id)) << id;
}

INSTANTIATE_ON(WindowTasks, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
