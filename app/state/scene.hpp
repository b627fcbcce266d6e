#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/predictions.hpp"
#include "engine/run/devices.hpp"
#include "engine/run/runner.hpp"

namespace convscope::app {

struct SceneRequest {
    std::string model;
    DeviceChoice device = DeviceChoice::Auto;
    std::optional<Path> input;  ///< By default the model's first sample.
};

struct Sample {
    Path file;
    Image thumbnail;
};

/// A model with its gallery, shared by all the scenes that use it.
struct LoadedModel {
    Model model;
    std::vector<Sample> samples;
};

/// All that the window shows of one input going through one model. Never changes once made.
struct Scene {
    std::shared_ptr<const LoadedModel> loaded;
    Path input;
    std::optional<Image> picture;  ///< The input as the network sees it, if it is an image.
    std::shared_ptr<const Snapshot> snapshot;
    std::vector<Prediction> top;

    const Model& model() const { return loaded->model; }
    const Graph& graph() const { return *loaded->model.graph; }
    Device device() const { return snapshot->plan().device; }
    const std::string& name(TensorId tensor) const { return graph().tensors[tensor].name; }
    MapLayout layout(TensorId tensor) const { return graph().tensors[tensor].layout(); }
};

/// Makes scenes on the worker's thread, and keeps the model and runner of the last one that worked.
class SceneLoader {
public:
    explicit SceneLoader(int top) : top_(top) {}

    Scene load(const SceneRequest& request);

private:
    int top_;
    std::shared_ptr<const LoadedModel> loaded_;
    std::filesystem::file_time_type model_time_;
    std::shared_ptr<Runner> runner_;
};

}  // namespace convscope::app
