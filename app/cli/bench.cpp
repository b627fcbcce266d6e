#include <nlohmann/json.hpp>

#include "app/cli/console.hpp"
#include "app/cli/modes.hpp"
#include "app/cli/trace.hpp"
#include "engine/base/errors.hpp"
#include "engine/data/inputs.hpp"
#include "engine/model/input.hpp"
#include "engine/profile/kernel_rows.hpp"
#include "engine/runtime/runner.hpp"

namespace convscope::app {
namespace {

/// Real pictures, since the dense kernels' time depends on how many activations are zero.
Floats fill_batch(const Options& options, const Model& model) {
    std::vector<Path> files = expand_inputs(options.launch.inputs);
    if (files.empty() && !model.takes_images()) {
        Floats zeros(options.batch * model.input().count(), 0.0F);
        return zeros;
    }
    if (files.empty() && options.batch > 1) files = samples_for(model);
    if (files.empty()) files = {first_sample_for(model)};
    std::vector<Tensor> distinct;
    std::size_t left_out = 0;
    for (const Path& file : files) {
        if (std::ssize(distinct) == options.batch) break;
        try {
            distinct.push_back(load_input(file, model));
        } catch (const FileError& error) {
            if (++left_out == files.size()) throw;
            tell(error.what());
        }
    }
    tell_left_out(left_out);
    Floats batch;
    for (int i = 0; i < options.batch; ++i) {
        const Floats& values = distinct[i % distinct.size()].values;
        batch.insert(batch.end(), values.begin(), values.end());
    }
    return batch;
}

Json benchmark_json(const Plan& plan, const Samples& samples) {
    Json kernels = Json::array();
    double with_timers = 0;
    for (const KernelRow& row : kernel_rows(plan, samples)) {
        with_timers += row.microseconds;
        kernels.push_back({{"name", row.step->name},
                           {"median_us", row.microseconds},
                           {"variant", row.step->variant.name},
                           {"gflop_per_s", row.gigaflops},
                           {"gb_per_s", row.gigabytes},
                           {"p10_us", row.fastest},
                           {"p90_us", row.slowest},
                           {"launch", samples.launch_shapes[kernels.size()]}});
    }
    return {{"device", device_key(plan.device)},
            {"device_name", device_title(plan.device)},
            {"batch", plan.batch},
            {"samples", samples.totals.size()},
            {"median_us", quantile(samples.totals, 0.5)},
            {"p10_us", quantile(samples.totals, 0.1)},
            {"p90_us", quantile(samples.totals, 0.9)},
            {"precision", precision_key(plan.precision)},
            {"with_timers_us", with_timers},
            {"inner_steps_us", samples.inner_steps},
            {"kernels", kernels}};
}

}  // namespace

ExitStatus run_bench(const Options& options) {
    const Model model = load_model_aloud(options.launch);
    // One input keeps every tensor, as the window does; a batch keeps only the outputs.
    PlanOptions wanted{.batch = options.batch, .precision = options.launch.precision};
    if (options.batch > 1) wanted.keep = model.graph->outputs;
    Runner runner(make_plan(model.graph, choose_device_aloud(options.launch), wanted));
    const Samples samples = runner.benchmark(fill_batch(options, model), options.seconds);
    if (options.trace)
        write_file(*options.trace, with_mark(trace_of(runner.plan(), samples), FileKind::Trace));
    if (options.json) {
        print_json(benchmark_json(runner.plan(), samples));
    } else {
        print_timings(runner.plan(), samples);
    }
    return ExitStatus::Fine;
}

}  // namespace convscope::app
