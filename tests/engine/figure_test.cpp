#include "engine/render/figure.hpp"

#include <algorithm>

#include "tests/support/explaining.hpp"
#include "tests/support/onnx_files.hpp"

namespace convscope::test {
namespace {

/// Grad-CAM's overlay of a 2x2 map, on a black input of 16x16. The convolution's values are centred
/// on pixels 0 and 8, as a ResNet's are on 0, 32 and so on.
Picture overlay_of(const Floats& map) {
    const Scratch scratch;
    const Model model =
        load_model(write_model(scratch, "1 1 16 16",
                               floats("w", "1 1 1 1", "1") +
                                   node("Conv", "x w", "y", ints_attribute("strides", "8 8"))),
                   {.preset = "0..1"});
    const ExplainResult answer{.unit = Unit{model.output()},
                               .class_index = 0,
                               .map = {{2, 2}, map},
                               .kind = Heatmap{"Evidence"}};
    return render_figure(model, {{1, 1, 16, 16}, Floats(256, 0.0F)}, answer).pictures.at(1);
}

Rgb8 pixel_of(const Picture& picture, int x, int y) {
    Rgb8 rgb{};
    std::copy_n(picture.image.at(x, y), 3, rgb.begin());
    return rgb;
}

TEST(Overlay, CoversTheWholePictureAndStatesItsRange) {
    const Picture even = overlay_of({2, 2, 2, 2});
    EXPECT_NE(pixel_of(even, 8, 8), Rgb8{});
    for (int i = 0; i < 256; ++i) EXPECT_EQ(pixel_of(even, i % 16, i / 16), pixel_of(even, 8, 8));
    EXPECT_THAT(overlay_of({0.5F, 1, 1, 2}).caption, testing::EndsWith(": 0.5 to 2"));
}

// As cv2.resize has it, the last value is centred on pixel 11.5, and the first on 3.5.
TEST(Overlay, LiesAsABilinearResizeDoes) {
    const Picture corner = overlay_of({0, 0, 0, 1});
    EXPECT_EQ(pixel_of(corner, 12, 12), pixel_of(corner, 15, 15));
    EXPECT_NE(pixel_of(corner, 11, 12), pixel_of(corner, 15, 15));
    EXPECT_EQ(pixel_of(corner, 3, 15), Rgb8{});
    EXPECT_NE(pixel_of(corner, 4, 15), Rgb8{});
}

}  // namespace
}  // namespace convscope::test
