// The node names and metadata are as PyTorch 2.16 writes them for timm's ResNet-18.
#include <onnx/onnx_pb.h>

#include "engine/base/errors.hpp"
#include "engine/model/model.hpp"
#include "tests/support/onnx_files.hpp"

namespace convscope::test {
namespace {

std::vector<std::string> labels_of(const Model& model) {
    std::vector<std::string> labels;
    for (const TensorDesc& tensor : model.graph->tensors) labels.push_back(tensor.label());
    return labels;
}

TEST(ModulePaths, ComeFromTorchScriptsNodeNames) {
    const Scratch scratch;
    const Model model = load_model(write_model(
        scratch, "1 1 4 4",
        node("Relu", "x", "a", "name: '/layer4/layer4.0/downsample/downsample.0/Relu'") +
            node("Add", "a x", "b", "name: '/layer4/layer4.0/Add'") +
            node("Add", "b x", "c", "name: '/layer4/layer4.0/Add_1'") +
            node("Relu", "c", "d", "name: '/layer4/layer4.0/act2/Relu'") +
            node("Relu", "d", "e", "name: '/blocks.3/mlp/Relu'") +
            node("Relu", "e", "y", "name: '/Relu'")));
    const std::vector<std::string> labels = labels_of(model);
    EXPECT_THAT(labels,
                testing::ElementsAre("x", "layer4.0.downsample.0", "layer4.0.add", "layer4.0.add_1",
                                     "layer4.0.act2", "blocks.3.mlp", "y"));
    for (TensorId tensor = 0; tensor < std::ssize(labels); ++tensor)
        EXPECT_EQ(model.find_layer(labels[tensor]), tensor);
    EXPECT_EQ(model.find_layer("layer4"), model.find_layer("d"));
    EXPECT_THAT([&] { model.find_layer("layer"); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr("layer4.0.act2")));
}

TEST(ModulePaths, ComeFromTorchExportsMetadata) {
    const Scratch scratch;
    const Path file = write_model(scratch, "1 1 4 4",
                                  node("Relu", "x", "relu_15") + node("Add", "relu_15 x", "add_7") +
                                      node("Relu", "add_7", "y"));
    onnx::ModelProto proto;
    proto.ParseFromString(read_file(file));
    const std::array scopes{"['', 'layer4', 'layer4.1', 'layer4.1.act1', 'relu_15']",
                            "['', 'layer4', 'layer4.1', 'add_7']",
                            "['', 'layer4', 'layer4.1', 'layer4.1.act2', 'relu_16']"};
    for (int i = 0; i < std::ssize(scopes); ++i) {
        onnx::StringStringEntryProto entry;
        entry.set_key("pkg.torch.onnx.name_scopes");
        entry.set_value(scopes[i]);
        proto.mutable_graph()->mutable_node(i)->mutable_unknown_fields()->AddLengthDelimited(
            9, entry.SerializeAsString());
    }
    const Model model = load_model(scratch.write("model.onnx", proto.SerializeAsString()));
    EXPECT_THAT(labels_of(model),
                testing::ElementsAre("x", "layer4.1.act1", "layer4.1.add", "layer4.1.act2"));
    EXPECT_EQ(model.find_layer("layer4.1"), model.output());
}

TEST(ModulePaths, GiveWayToAnExactTensorName) {
    const Scratch scratch;
    const Model model = load_model(
        write_model(scratch, "1 1 4 4",
                    node("Relu", "x", "head") + node("Neg", "head", "y", "name: '/head/Neg'")));
    EXPECT_EQ(model.find_layer("head"), 1);
    EXPECT_EQ(model.find_layer(labels_of(model).back()), 2);
}

}  // namespace
}  // namespace convscope::test
