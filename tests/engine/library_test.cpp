#include <convscope/convscope.hpp>

#include "engine/base/assets.hpp"
#include "engine/io/npz.hpp"
#include "tests/support/onnx_files.hpp"

namespace convscope::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Library, GivesOnnxRuntimesTensors) {
    const auto reference = read_npz(built_in_reference("lenet5"));
    const Tensor& input = reference.at("input").tensor;
    Network network("lenet5", Processor::Cpu);
    network.run(Array{input.shape, {input.values.begin(), input.values.end()}});
    ASSERT_EQ(network.tensor_names().size(), reference.size());
    for (const std::string& name : network.tensor_names()) {
        const Tensor& wanted = reference.at(name).tensor;
        EXPECT_EQ(network.tensor(name).shape, wanted.shape);
        EXPECT_THAT(network.tensor(name).values,
                    testing::Pointwise(testing::FloatNear(1e-4), wanted.values));
    }
    network.run(sample("digits/4.png"));
    EXPECT_EQ(network.top(2).size(), 2);
    EXPECT_EQ(network.top(99).at(0).label, "4");
}

TEST(Library, EveryFailureIsAnErrorThatNamesItsCause) {
    EXPECT_THAT([] { Network("absent.onnx"); }, ThrowsMessage<Error>(HasSubstr("no such file")));
    Network network("lenet5", Processor::Cpu);
    EXPECT_THAT([&] { network.top(1); }, ThrowsMessage<Error>(HasSubstr("not run yet")));
    EXPECT_THAT([&] { network.tensor("x"); }, ThrowsMessage<Error>(HasSubstr("no tensor 'x'")));
    const Array empty{{1, 1, 28, 28}, {}};
    EXPECT_THAT([&] { network.run(empty); }, ThrowsMessage<Error>(HasSubstr("with 0 values")));
}

}  // namespace
}  // namespace convscope::test
