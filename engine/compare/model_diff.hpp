// What two models differ in, over one input or a set.
#pragma once

#include "engine/compare/cka.hpp"
#include "engine/compare/pair_runner.hpp"

namespace convscope {

struct ChangedClass {
    int item = 0;
    std::array<std::optional<Prediction>, 2> top;
};

struct Departure {
    TensorId tensor = 0;  ///< Of the first model.
    std::string cause;
};

struct ModelDiff {
    std::shared_ptr<const ModelPair> pair;  ///< Null until an input has been run.
    std::vector<LayerErrors> errors;        ///< For each of its layers.
    int inputs = 0;
    int left_out = 0;
    std::vector<ChangedClass> changed;
    std::optional<std::array<int, 2>>
        correct;                          ///< Each model's right answers, if there are labels.
    std::shared_ptr<const CkaTable> cka;  ///< Once done, if the models are not alike.

    void add(const PairedPass& pass, int item, std::optional<int> label);

    /// The first layer whose own SNR is below `min_snr`. If there is none but the output's SNR is
    /// below 20 dB too, the first layer at which the error has built up that far.
    std::optional<Departure> first_departure(double min_snr) const;
};

/// Compares one input after another. The data set must outlive it.
class SetComparer {
public:
    SetComparer(const Model& model, const Model& other, const Dataset& dataset, PairOptions options,
                LeftOut left_out);
    /// For inputs that need not be files; the data set then only names them.
    using Load = std::function<Tensor(int item, const Model&)>;
    SetComparer(const Model& model, const Model& other, const Dataset& dataset, Load load,
                PairOptions options, LeftOut left_out);

    /// Returns whether there is more to do.
    bool advance();
    const ModelDiff& diff() const { return diff_; }
    double progress() const { return 1.0 * next_ / dataset_.size(); }

private:
    void add_features();

    std::array<Model, 2> models_;
    const Dataset& dataset_;
    Load load_;
    PairRunner runner_;
    LeftOut left_out_;
    ModelDiff diff_;
    int next_ = 0;
    std::array<std::vector<TensorId>, 2> cka_layers_;
    std::array<std::vector<FeatureRows>, 2> features_;
};

/// "41.2 dB", or a word for equal or broken tensors.
std::string format_snr(double snr_db);

}  // namespace convscope
