#include "app/gfx/atlas.hpp"

#include "engine/base/assets.hpp"
#include "tests/app/window_fixture.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

using namespace app;

Floats read_texture(GLuint texture) {
    GLint rows = 0;
    glBindTexture(GL_TEXTURE_2D, texture);
    glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_HEIGHT, &rows);
    Floats values(std::size_t{Plan::kArenaRow} * rows);
    glGetTexImage(GL_TEXTURE_2D, 0, GL_RED, GL_FLOAT, values.data());
    return values;
}

class AtlasPages : public WindowFixture {
protected:
    /// Shows noise first, so that the reference's input has to overwrite something.
    void fill(Atlas& atlas, Runner& runner) const {
        const Floats& input = reference.at("input").tensor.values;
        atlas.show(runner.run(random_floats(std::ssize(input), 1)));
        atlas.show(runner.run(input));
    }

    static constexpr int kShortPage = 300;  // Rows; conv1 needs 568.
    const std::map<std::string, StoredTensor> reference = read_npz(built_in_reference("zfnet"));
};

TEST_P(AtlasPages, HoldOnnxRuntimesValuesAcrossSeveralPages) {
    const Window context({});
    const Model model = load_model("zfnet");
    Runner runner(make_plan(model.graph, GetParam()));
    Atlas atlas(true, kShortPage);
    fill(atlas, runner);
    EXPECT_GE(atlas.pages().size(), 4);
    for (const auto& [name, stored] : reference) {
        const Atlas::Place place = atlas.place_of(model.graph->find(name).value()).value();
        const Floats page = read_texture(place.texture);
        const Floats& expected = stored.tensor.values;
        ASSERT_LE(place.first + expected.size(), page.size()) << name;
        EXPECT_TRUE(
            close_to(std::span(page).subspan(place.first, expected.size()), expected, 1e-4F))
            << name;
    }
}

INSTANTIATE_ON(AtlasPages, DeviceKind::Cpu, DeviceKind::Cuda);

using Interop = AtlasPages;

TEST_P(Interop, GivesTheSameTexturesAsTheHostCopy) {
    const Window context({});
    const std::string vendor = reinterpret_cast<const char*>(glGetString(GL_VENDOR));
    Runner runner(make_plan(load_model("zfnet").graph, GetParam()));
    Atlas shared(true, kShortPage);
    Atlas copied(false, kShortPage);
    fill(shared, runner);
    fill(copied, runner);
    if (vendor.find("NVIDIA") == std::string::npos) {
        EXPECT_THAT(shared.why_copied(), testing::HasSubstr("cannot share memory with CUDA"));
        GTEST_SKIP() << shared.why_copied();
    }
    ASSERT_TRUE(shared.uses_interop()) << shared.why_copied();
    ASSERT_FALSE(copied.uses_interop());
    ASSERT_EQ(shared.pages().size(), copied.pages().size());
    for (std::size_t i = 0; i < shared.pages().size(); ++i) {
        EXPECT_TRUE(read_texture(shared.pages()[i].texture.id()) ==
                    read_texture(copied.pages()[i].texture.id()))
            << "page " << i;
    }
}

INSTANTIATE_ON(Interop, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
