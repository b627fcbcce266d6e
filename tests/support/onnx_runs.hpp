#pragma once

#include <memory>
#include <string>

#include "engine/onnx/importer.hpp"
#include "engine/runtime/runner.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/onnx_files.hpp"

namespace convscope::test {

/// Imports and runs the models of `write_model`. Values are in the model's own order.
class OnnxRuns : public OnDevice {
protected:
    Graph load(const std::string& sizes, const std::string& body, int opset = 13,
               const ImportOptions& options = {}) const {
        return OnnxFile(write_model(scratch, sizes, body, opset)).import(options).graph;
    }

    /// The first output.
    static Floats run(const Graph& graph, const Floats& input) {
        const TensorDesc& fed = graph.tensors[Graph::kInput];
        const TensorId output = graph.outputs.front();
        Runner runner(make_plan(std::make_shared<Graph>(graph), GetParam()));
        const auto snapshot = runner.run(fed.in_stored_order({fed.shape, input}).values);
        return graph.tensors[output].in_model_order(snapshot->read(output)).values;
    }

    Floats run(const std::string& sizes, const std::string& body, const Floats& input,
               int opset = 13) const {
        return run(load(sizes, body, opset), input);
    }

    Scratch scratch;
};

}  // namespace convscope::test
