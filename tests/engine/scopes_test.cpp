// The names and attributes of branches and of the model's own functions.
#include <google/protobuf/unknown_field_set.h>
#include <onnx/onnx_pb.h>

#include "tests/support/onnx_runs.hpp"

namespace convscope::test {
namespace {

using testing::ElementsAre;

constexpr const char* kMine = "domain: 'mine' ";

std::string yes() {
    return small_integers("yes", onnx::TensorProto::BOOL, "", "1");
}

/// An If on "yes" whose branches are the same.
std::string branch(const std::string& body, const std::string& result, const std::string& output) {
    const std::string graph = "type: GRAPH g { " + body + " output { name: '" + result + "' } } } ";
    return node(
        "If", "yes", output,
        "attribute { name: 'else_branch' " + graph + "attribute { name: 'then_branch' " + graph);
}

/// It ends the graph, so that the function can follow, and then reopens it.
std::string function(const std::string& name, const std::string& ends, const std::string& body) {
    return "} functions { domain: 'mine' name: '" + name + "' " + ends + " " + body + "} graph { ";
}

/// Adds a field of a newer schema to a message.
void add_field(google::protobuf::Message& message, int number, const std::string& bytes) {
    google::protobuf::UnknownFieldSet fields;
    fields.AddLengthDelimited(number, bytes);
    std::string encoded;
    fields.SerializeToString(&encoded);
    ASSERT_TRUE(message.MergeFromString(encoded));
}

class Scopes : public OnnxRuns {
protected:
    Floats run_changed(const std::string& body,
                       const std::function<void(onnx::ModelProto&)>& change) {
        onnx::ModelProto model;
        model.ParseFromString(read_file(write_model(scratch, "1", body)));
        change(model);
        return run(
            OnnxFile(scratch.write("changed.onnx", model.SerializeAsString())).import({}).graph,
            {-8});
    }
};

TEST_P(Scopes, EachBranchHasItsOwnNames) {
    const std::string body = yes() + branch(node("Neg", "x", "r"), "r", "a") +
                             branch(node("Add", "a a", "r"), "r", "b") + node("Mul", "b b", "r") +
                             branch(node("Add", "r x", "y"), "y", "y");
    EXPECT_THAT(run("1", body, {3}), ElementsAre(39));
}

TEST_P(Scopes, ABranchsWeightHidesTheOuterOneOnlyWithinIt) {
    const std::string inner = branch(floats("k", "", "3") + node("Mul", "x k", "r"), "r", "deep");
    const std::string body =
        yes() + floats("k", "", "100") + node("Add", "x k", "before") +
        branch(floats("k", "", "2") + inner + node("Mul", "deep k", "r"), "r", "a") +
        node("Sum", "before a k", "y");
    EXPECT_THAT(run("1", body, {1}), ElementsAre(207));
}

TEST_P(Scopes, FunctionsAreCalledFromBranchesAndHoldBranches) {
    const std::string constant_yes =
        "node { op_type: 'Constant' output: 'yes' attribute { name: 'value' type: TENSOR "
        "t { data_type: 9 int32_data: 1 } } } ";
    // Within the branch, `a` is the weight and no longer the function's input.
    const std::string scaled =
        function("Scaled", "input: 'a' input: 'b' output: 'c'",
                 constant_yes + branch(floats("a", "", "5") + node("Mul", "a b", "r"), "r", "m") +
                     node("Add", "m a", "c"));
    const std::string body = yes() + branch(node("Scaled", "x x", "r", kMine), "r", "y") + scaled;
    EXPECT_THAT(run("1", body, {2}), ElementsAre(12));
}

TEST_P(Scopes, AFunctionsNamesDoNotClashWithTheGraphs) {
    const std::string twice = function("Twice", "input: 'a' output: 'b' output: 'a'",
                                       node("Neg", "a", "h") + node("Add", "h h", "b"));
    const std::string body = node("Relu", "x", "m/h") +
                             node("Twice", "x", "m", kMine + std::string("output: 'same'")) +
                             node("Sum", "m m/h same same", "y") + twice;
    EXPECT_THAT(run("1", body, {3}), ElementsAre(3));
}

TEST_P(Scopes, AFunctionsDefaultHoldsUnlessTheCallerSaysOtherwise) {
    const std::string leaky =
        function("Leaky", "input: 'a' output: 'b'",
                 node("LeakyRelu", "a", "b",
                      "attribute { name: 'alpha' type: FLOAT ref_attr_name: 'slope' }"));
    const auto add_default = [](onnx::ModelProto& model) {
        onnx::AttributeProto slope;
        slope.set_name("slope");
        slope.set_type(onnx::AttributeProto::FLOAT);
        slope.set_f(0.5F);
        add_field(*model.mutable_functions(0), 11, slope.SerializeAsString());
    };
    EXPECT_THAT(run_changed(node("Leaky", "x", "y", kMine) + leaky, add_default), ElementsAre(-4));
    EXPECT_THAT(
        run_changed(node("Leaky", "x", "y", kMine + float_attribute("slope", 0.25F)) + leaky,
                    add_default),
        ElementsAre(-2));
}

TEST_P(Scopes, ACallNamesItsOverload) {
    const std::string ends = "input: 'a' output: 'b'";
    const std::string body = node("F", "x", "y", kMine) +
                             function("F", ends, node("Neg", "a", "b")) +
                             function("F", ends, node("Add", "a a", "b"));
    const auto calling = [&](const std::string& overload) {
        return run_changed(body, [&](onnx::ModelProto& model) {
            add_field(*model.mutable_functions(0), 13, "first");
            add_field(*model.mutable_graph()->mutable_node(0), 8, overload);
        });
    };
    EXPECT_THAT(calling("first"), ElementsAre(8));
    EXPECT_THAT(calling(""), ElementsAre(-16));
    EXPECT_THAT([&] { calling("third"); }, refuses_with("no overload 'third'"));
}

TEST_P(Scopes, AFunctionThatCallsItselfIsRefused) {
    const std::string body = node("F", "x", "y", kMine) +
                             function("F", "input: 'a' output: 'b'", node("F", "a", "b", kMine));
    EXPECT_THAT([&] { load("1", body); }, refuses_with("past the limit"));
}

INSTANTIATE_ON(Scopes, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
