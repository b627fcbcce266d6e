#include <chrono>

#include <nlohmann/json.hpp>

#include "app/cli/console.hpp"
#include "app/cli/junit.hpp"
#include "app/cli/modes.hpp"
#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"
#include "engine/model/model.hpp"
#include "engine/verify/report.hpp"

namespace convscope::app {
namespace {

std::vector<std::string> models_to_check(const Options& options) {
    const std::string& model = options.launch.model;
    if (options.reference) return {model};
    if (!options.launch.inputs.empty())
        throw InputError("--verify takes an INPUT only with --reference");
    if (!options.model_was_given) return built_in_models();
    if (!is_built_in_model(model)) {
        throw FileError(locate_model(model),
                        "there is no stored reference for this model; give --reference");
    }
    return {model};
}

}  // namespace

ExitStatus run_verify(const Options& options) {
    using Clock = std::chrono::steady_clock;
    const std::vector<std::string> models = models_to_check(options);
    if (models.empty()) throw MachineError("there are no built-in models to check");
    VerifyRequest request{.inputs = options.launch.inputs,
                          .device = choose_device(options.launch.device),
                          .tolerance = options.tolerance,
                          .settings = options.launch.settings,
                          .is_partial = options.launch.is_partial,
                          .precision = options.launch.precision,
                          .ablations = options.launch.ablations};

    std::vector<Verification> done;
    for (const std::string& model : models) {
        request.model = model;
        request.reference = options.reference ? *options.reference : built_in_reference(model);
        const Clock::time_point start = Clock::now();
        done.push_back({request, verify(request)});
        done.back().seconds = std::chrono::duration<double>(Clock::now() - start).count();
    }
    if (options.junit) write_junit(*options.junit, done);
    // Said only now, so that a bad file gets its one line and no more.
    choose_device_aloud(options.launch);

    bool all_passed = true;
    for (const Verification& verification : done) {
        all_passed = all_passed && verification.verdict.first_failure() == nullptr;
        if (options.json) {
            print_json(json_report(verification));
        } else {
            print("{}", text_report(verification));
        }
    }
    return all_passed ? ExitStatus::Fine : ExitStatus::VerificationFailed;
}

}  // namespace convscope::app
