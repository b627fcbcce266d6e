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

TEST(Library, LoadsFromMemoryAndExplains) {
    const Scratch scratch;
    // The gradient of a linear score is its column of weights.
    const std::string bytes =
        read_file(write_model(scratch, "1 1 2 2",
                              node("Flatten", "x", "f") + floats("w", "4 2", "1 5 2 6 3 7 4 8") +
                                  node("MatMul", "f w", "y")));
    Network network(bytes.data(), bytes.size(), Processor::Cpu);
    EXPECT_THAT([&] { network.explain("gradient"); }, ThrowsMessage<Error>(HasSubstr("not run")));
    network.run(Array{{1, 1, 2, 2}, {1, 1, 1, 1}});
    EXPECT_THAT(network.explain("gradient").values, testing::ElementsAre(5, 6, 7, 8));
    EXPECT_THAT(network.explain("gradient", 0).values, testing::ElementsAre(1, 2, 3, 4));
    EXPECT_THAT([&] { network.explain("gradient", -1); }, ThrowsMessage<Error>(HasSubstr("no -1")));
    EXPECT_THAT([] { Network("text", 4); }, ThrowsMessage<Error>(HasSubstr("not an ONNX model")));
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
