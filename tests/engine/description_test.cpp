#include "engine/graph/description.hpp"

#include <gmock/gmock.h>

#include "engine/graph/structure.hpp"
#include "engine/model/model.hpp"

namespace convscope::test {
namespace {

class Description : public testing::Test {
protected:
    TensorId id(const std::string& name) const { return graph.find(name).value(); }

    const Model model = load_model("lenet5");
    const Graph& graph = *model.graph;
};

TEST_F(Description, StagesFollowOneChannel) {
    EXPECT_THAT(stages_of(graph, id("relu2")),
                testing::ElementsAre(id("conv2"), id("relu2"), id("pool2")));
    EXPECT_THAT(stages_of(graph, id("flatten")), testing::ElementsAre(id("flatten")));
    EXPECT_THAT(stages_of(graph, id("prob")), testing::ElementsAre(id("fc5"), id("prob")));
}

TEST_F(Description, OnlyUnrectifiedTensorsAreSigned) {
    for (const char* name : {"conv1", "fc3", "fc5"})
        EXPECT_TRUE(graph.tensors[id(name)].is_signed) << name;
    for (const char* name : {"relu1", "pool2", "flatten", "prob"})
        EXPECT_FALSE(graph.tensors[id(name)].is_signed) << name;
}

TEST_F(Description, AValueLiesAtTheCentreOfWhatItSees) {
    // pool2's first value sees input pixels -2 to 13, whose middle is 6 from the edge.
    const Placement pool2 = placement_on_input(graph, id("pool2")).value();
    EXPECT_EQ(std::tuple(pool2.x.first, pool2.x.step, pool2.y.first), std::tuple(6, 4, 6));
    EXPECT_FALSE(placement_on_input(graph, id("fc3")));
}

}  // namespace
}  // namespace convscope::test
