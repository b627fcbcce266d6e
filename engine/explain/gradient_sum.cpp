#include "engine/explain/gradient_sum.hpp"

#include <algorithm>

#include "engine/explain/backprop.hpp"

namespace convscope {
namespace {

class GradientSumJob final : public ExplainJob {
public:
    GradientSumJob(const ExplainCall& call, const GradientSum& sum)
        : ExplainJob(call.result({call.input.shape}, SignedMap{sum.caption, sum.is_attribution})),
          context_(call.context),
          target_(call.target),
          size_(static_cast<int>(call.input.values.size())),
          total_(static_cast<int>(sum.samples.size())),
          deviation_(sum.deviation),
          is_attribution_(sum.is_attribution) {
        require_gradient(context_.graph(), target_);
        const Device& device = batch_pass().device();
        sum_ = device.borrow<float>(size_);
        baseline_ =
            sum.baseline.empty() ? device.borrow<float>(size_) : device.upload(sum.baseline);
        input_ = device.upload(call.input.values);
        weights_ = device.upload(target_.weights);
        samples_ = device.upload(sum.samples);
    }

    bool advance() override {
        GradientPass& pass = batch_pass();
        const Device& device = pass.device();
        const int items = std::min(pass.plan().batch, total_ - done_);
        const Plan& plan = pass.plan();
        float* arena = pass.execution().data();
        device.run_each(kernels::SampleInputs{size_, items, done_, deviation_, samples_.get(),
                                              input_.get(), baseline_.get(),
                                              arena + plan.offsets[Graph::kInput]});
        const std::span seed(weights_.get(), target_.weights.size());
        if (const float* gradients = pass.enqueue_gradient(target_.tensor, target_.first, seed))
            device.run_each(kernels::AddGradients{size_, items, samples_.get() + done_, gradients,
                                                  is_attribution_ ? input_.get() : nullptr,
                                                  baseline_.get(), sum_.get()});
        device.finish();
        done_ += items;
        result_.progress = static_cast<double>(done_) / total_;
        return done_ < total_;
    }

private:
    GradientPass& batch_pass() {
        constexpr int kLargestBatch = 25;
        return context_.for_batches(kLargestBatch, {.with_backward = true});
    }

    void refresh() override {
        result_.map.values = batch_pass().device().read<float, Floats>(sum_.get(), size_);
    }

    ExplainContext& context_;
    Target target_;
    int size_;
    int total_;
    float deviation_;
    bool is_attribution_;
    std::shared_ptr<float> input_, baseline_, weights_, sum_;
    std::shared_ptr<kernels::InputSample> samples_;
    int done_ = 0;
};

}  // namespace

std::unique_ptr<ExplainJob> sum_gradients(const ExplainCall& call, const GradientSum& sum) {
    return std::make_unique<GradientSumJob>(call, sum);
}

}  // namespace convscope
