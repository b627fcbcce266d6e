#include "engine/explain/gradient_sum.hpp"

#include <algorithm>
#include <chrono>

#include "engine/explain/backprop.hpp"
#include "kernels/common/each.hpp"

namespace convscope {
namespace {

class GradientSumJob final : public ExplainJob {
public:
    GradientSumJob(const ExplainCall& call, GradientSum sum)
        : ExplainJob(call.result({call.input.shape, Floats(call.input.values.size(), 0.0F)},
                                 SignedMap{sum.caption, sum.is_attribution})),
          context_(call.context),
          input_(call.input.values),
          sum_(std::move(sum)),
          target_(call.target) {
        require_gradient(context_.graph(), target_);
    }

    bool advance() override {
        constexpr int kLargestBatch = 25;
        GradientPass& pass = context_.for_batches(kLargestBatch, {.with_backward = true});
        ExecutionContext& execution = pass.execution();
        const Device& device = execution.device();
        const auto size = static_cast<int>(input_.size());
        const auto total = static_cast<int>(sum_.samples.size());
        const int items = std::min(pass.plan().batch, total - done_);
        float* input = values_.room_for(device, 3 * input_.size());
        float* baseline = input + size;
        float* sum = baseline + size;
        kernels::InputSample* samples = samples_.room_for(device, total);
        if (done_ == 0) {
            device.write(input, input_);
            device.write(baseline, sum_.baseline);
            device.enqueue_clear(sum, input_.size() * sizeof(float));
            device.write(samples, sum_.samples);
        }
        kernels::run_each(
            device.kind(),
            kernels::SampleInputs{size, items, done_, sum_.deviation, samples, input, baseline,
                                  execution.data() + pass.plan().offsets[Graph::kInput]},
            device.stream());
        pass.forward();
        if (const float* gradients = pass.backward_in_place(Rule::Gradient, target_.tensor,
                                                            target_.first, target_.weights))
            kernels::run_each(device.kind(),
                              kernels::AddGradients{size, items, samples + done_, gradients, sum},
                              device.stream());

        done_ += items;
        // The copy is for showing progress, which a job of milliseconds has no need of.
        if (done_ == total || Clock::now() - read_at_ > std::chrono::milliseconds(40)) {
            Floats& map = result_.map.values = device.read<float, Floats>(sum, input_.size());
            for (int i = 0; sum_.is_attribution && i < size; ++i)
                map[i] *= input_[i] - sum_.baseline[i];
            read_at_ = Clock::now();
        }
        result_.progress = static_cast<double>(done_) / total;
        return done_ < total;
    }

private:
    using Clock = std::chrono::steady_clock;

    ExplainContext& context_;
    Floats input_;
    GradientSum sum_;
    Target target_;
    ScratchBuffer<float> values_;  ///< The input, the baseline and the sum.
    ScratchBuffer<kernels::InputSample> samples_;
    int done_ = 0;
    Clock::time_point read_at_ = Clock::now();
};

}  // namespace

std::unique_ptr<ExplainJob> sum_gradients(const ExplainCall& call, GradientSum sum) {
    return std::make_unique<GradientSumJob>(call, std::move(sum));
}

}  // namespace convscope
