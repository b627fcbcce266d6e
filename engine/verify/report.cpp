#include "engine/verify/report.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "engine/base/text.hpp"
#include "engine/runtime/device/devices.hpp"

namespace convscope {
namespace {

using Json = nlohmann::ordered_json;

std::string table_row(const std::string& name, std::size_t name_width, const TensorCheck& check,
                      const std::string& result) {
    const std::string numbers =
        check.error ? fmt::format("{:<14} {:>9.2e} {:>9.2e}", format_shape(check.shape),
                                  *check.error, check.limit)
                    : fmt::format("{:<14} {:>9} {:>9}", "-", "-", "-");
    return fmt::format("  {:<{}}  {}  {}\n", printable(name), name_width, numbers, result);
}

Unexercised sum_of(const std::vector<Unexercised>& layers) {
    Unexercised sum;
    for (const Unexercised& layer : layers) {
        sum.count += layer.count;
        sum.channels += layer.channels;
    }
    return sum;
}

std::string remark_on(std::vector<Unexercised> layers) {
    constexpr std::size_t kMostNamed = 3;
    const Unexercised sum = sum_of(layers);
    std::erase_if(layers, [](const Unexercised& layer) { return layer.count == 0; });
    std::ranges::stable_sort(layers, std::greater{}, &Unexercised::count);
    std::vector<std::string> parts;
    for (const Unexercised& layer : layers) {
        if (parts.size() == kMostNamed) break;
        parts.push_back(
            fmt::format("{} of {} in {}", layer.count, layer.channels, printable(layer.name)));
    }
    return fmt::format(
        "{} of {} channels were never exercised, so their weights are hardly checked: {}{}",
        sum.count, sum.channels, fmt::join(parts, ", "), layers.size() > kMostNamed ? ", ..." : "");
}

}  // namespace

std::string why_unchecked(const Verdict& verdict) {
    if (verdict.left_out.empty()) return "the quantised model has no tensor for it";
    return printable(fmt::format("--partial stopped at {}", fmt::join(verdict.left_out, ", ")));
}

std::string summary_of(const Verdict& verdict) {
    const std::size_t unchecked = verdict.unchecked.size();
    if (const TensorCheck* first = verdict.first_failure()) {
        return fmt::format("FAILED, first at {}: {}{}", printable(first->name), first->failure,
                           unchecked > 0 ? fmt::format("; {} not checked", unchecked) : "");
    }
    if (!verdict.is_partial()) return fmt::format("passed, {} compared", verdict.checks.size());
    return fmt::format("PARTIAL, {} compared and within their limits, {} not checked{}",
                       verdict.checks.size(), unchecked,
                       verdict.left_out.empty() ? "" : "; " + why_unchecked(verdict));
}

std::string note_on(const TensorCheck& check) {
    const Allowance& allowance = check.allowance;
    if (allowance.is_noisy) return "with quantisation noise";
    if (allowance.level > 0) return "to within a level";
    return allowance.is_half || allowance.is_rounded_to_half ? "fp16" : "";
}

std::vector<std::string> remarks_on(const Verdict& verdict) {
    std::vector<std::string> remarks;
    if (verdict.is_against_float) {
        remarks.emplace_back(
            "the reference is a float model's, so it is compared with the dequantised tensors; the "
            "quantised model's own reference would find smaller faults");
    }
    if (sum_of(verdict.unexercised).count > 0) remarks.push_back(remark_on(verdict.unexercised));
    return remarks;
}

std::string text_report(const Verification& verification) {
    const auto& [request, verdict, seconds] = verification;
    const std::string model = printable(request.model);
    std::size_t width = 6;
    for (const TensorCheck& check : verdict.checks)
        width = std::max(width, printable(check.name).size());
    for (const std::string& name : verdict.unchecked)
        width = std::max(width, printable(name).size());

    std::string text = fmt::format("{} ({}) against {}\n", model, device_title(request.device),
                                   printable(request.reference.native()));
    text +=
        fmt::format("  {:<{}}  {:<14} {:>9} {:>9}\n", "tensor", width, "shape", "error", "limit");
    for (const TensorCheck& check : verdict.checks) {
        const std::string note = request.tolerance.relative ? "" : note_on(check);
        text += table_row(
            check.name, width, check,
            (check.passed() ? "ok" : "FAIL: " + check.failure) +
                (note.empty() ? "" : " (" + note + ")") +
                (check.partner.empty() ? "" : fmt::format(" [{}]", printable(check.partner))));
    }
    for (const std::string& name : verdict.unchecked)
        text += table_row(name, width, {}, "not checked");
    for (const std::string& remark : remarks_on(verdict)) text += remark + "\n";
    return text + fmt::format("{}: {}\n", model, summary_of(verdict));
}

Json json_report(const Verification& verification) {
    const auto& [request, verdict, seconds] = verification;
    Json tensors = Json::array();
    for (const TensorCheck& check : verdict.checks) {
        tensors.push_back({{"name", check.name},
                           {"tensor", check.partner.empty() ? Json() : Json(check.partner)},
                           {"passed", check.passed()},
                           {"error", check.error ? Json(*check.error) : Json()},
                           {"limit", check.limit},
                           {"failure", check.passed() ? Json() : Json(check.failure)}});
    }
    Json unexercised = Json::array();
    for (const auto& [name, count, channels] : verdict.unexercised) {
        if (count > 0)
            unexercised.push_back({{"name", name}, {"count", count}, {"channels", channels}});
    }
    const TensorCheck* first = verdict.first_failure();
    const char* without_failure = verdict.is_partial() ? "partial" : "passed";
    return {{"model", request.model},
            {"reference", request.reference.string()},
            {"device", device_key(request.device)},
            {"verdict", first ? "failed" : without_failure},
            {"passed", first == nullptr},
            {"first_failure", first ? Json(first->name) : Json()},
            {"unchecked_count", verdict.unchecked.size()},
            {"unchecked", verdict.unchecked},
            {"float_reference", verdict.is_against_float},
            {"unexercised_channels", sum_of(verdict.unexercised).count},
            {"unexercised", unexercised},
            {"tensors", tensors}};
}

}  // namespace convscope
