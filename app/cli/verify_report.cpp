#include "app/cli/verify_report.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "engine/base/text.hpp"

namespace convscope::app {
namespace {

std::string xml_text(std::string_view text) {
    std::string escaped;
    for (const char c : printable(text)) {
        const bool is_markup = std::string_view("<>&\"'").find(c) != std::string_view::npos;
        escaped += is_markup ? fmt::format("&#{};", int{c}) : std::string(1, c);
    }
    return escaped;
}

std::string table_row(const TensorCheck& check, std::size_t name_width) {
    const std::string numbers =
        check.error ? fmt::format("{:<14} {:>9.2e} {:>9.2e}", format_shape(check.shape),
                                  *check.error, check.limit)
                    : fmt::format("{:<14} {:>9} {:>9}", "-", "-", "-");
    return fmt::format("  {:<{}}  {}  {}{}\n", printable(check.name), name_width, numbers,
                       check.passed() ? "ok" : "FAIL: " + check.failure,
                       check.reference_was_half ? " (the reference is fp16)" : "");
}

}  // namespace

std::string text_report(const Verification& verification) {
    const auto& [request, verdict] = verification;
    const std::string model = printable(request.model);
    std::size_t width = 6;
    for (const TensorCheck& check : verdict.checks)
        width = std::max(width, printable(check.name).size());

    std::string text = fmt::format("{} ({}) against {}\n", model, device_title(request.device),
                                   printable(request.reference.native()));
    text +=
        fmt::format("  {:<{}}  {:<14} {:>9} {:>9}\n", "tensor", width, "shape", "error", "limit");
    for (const TensorCheck& check : verdict.checks) text += table_row(check, width);
    if (const TensorCheck* first = verdict.first_failure()) {
        return text + fmt::format("{}: FAILED, first at {}: {}\n", model, printable(first->name),
                                  first->failure);
    }
    return text + fmt::format("{}: passed, {} compared\n", model, verdict.checks.size());
}

Json json_report(const Verification& verification) {
    const auto& [request, verdict] = verification;
    Json tensors = Json::array();
    for (const TensorCheck& check : verdict.checks) {
        tensors.push_back({{"name", check.name},
                           {"passed", check.passed()},
                           {"error", check.error ? Json(*check.error) : Json()},
                           {"limit", check.limit},
                           {"failure", check.passed() ? Json() : Json(check.failure)}});
    }
    const TensorCheck* first = verdict.first_failure();
    return {{"model", request.model},
            {"reference", request.reference.string()},
            {"device", device_key(request.device)},
            {"passed", first == nullptr},
            {"first_failure", first ? Json(first->name) : Json()},
            {"tensors", tensors}};
}

std::string junit_report(std::span<const Verification> verifications) {
    std::string xml =
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"convscope\">\n";
    for (const auto& [request, verdict] : verifications) {
        const std::string model = xml_text(request.model);
        xml += fmt::format("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\">\n", model,
                           verdict.checks.size(),
                           std::ranges::count(verdict.checks, false, &TensorCheck::passed));
        for (const TensorCheck& check : verdict.checks) {
            xml += fmt::format(R"(    <testcase classname="{}" name="{}")", model,
                               xml_text(check.name));
            xml += check.passed() ? "/>\n"
                                  : fmt::format("><failure message=\"{}\"/></testcase>\n",
                                                xml_text(check.failure));
        }
        xml += "  </testsuite>\n";
    }
    return xml + "</testsuites>\n";
}

}  // namespace convscope::app
