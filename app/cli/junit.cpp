#include "app/cli/junit.hpp"

#include <sstream>

#include <fmt/format.h>
#include <pugixml.hpp>

#include "engine/base/text.hpp"
#include "engine/io/mark.hpp"

namespace convscope::app {
namespace {

using Node = pugi::xml_node;

void set(Node node, const char* attribute, const std::string& value) {
    node.append_attribute(attribute) = printable(value).c_str();
}

void set_time(Node node, double seconds) {
    set(node, "time", fmt::format("{:.6f}", seconds));
}

Node add_case(Node suite, const std::string& name, double seconds) {
    Node test = suite.append_child("testcase");
    set(test, "classname", suite.attribute("name").value());
    set(test, "name", name);
    set_time(test, seconds);
    return test;
}

/// Some servers show only the message, and others only the body.
void add_outcome(Node test, const char* kind, const std::string& message, const std::string& body) {
    Node outcome = test.append_child(kind);
    set(outcome, "message", message);
    outcome.text() = printable(body).c_str();
}

void add_check(Node suite, const TensorCheck& check) {
    Node test = add_case(suite, check.name, check.seconds);
    std::string figures;
    if (check.error) {
        Node properties = test.append_child("properties");
        for (const auto& [name, value] :
             {std::pair("error", *check.error), std::pair("limit", check.limit)}) {
            const Node property = properties.append_child("property");
            set(property, "name", name);
            set(property, "value", fmt::format("{:.9g}", value));
        }
        figures = fmt::format("shape {}, error {:.3g}, limit {:.3g}", format_shape(check.shape),
                              *check.error, check.limit);
    }
    if (!check.passed()) {
        add_outcome(test, "failure", check.failure,
                    fmt::format("{}: {}{}", check.name, check.failure,
                                figures.empty() ? "" : " (" + figures + ")"));
    }
    if (!figures.empty()) test.append_child("system-out").text() = figures.c_str();
}

void add_totals(Node node) {
    for (const auto& [attribute, path] :
         {std::pair("tests", ".//testcase"), std::pair("failures", ".//failure"),
          std::pair("errors", ".//error"), std::pair("skipped", ".//skipped")}) {
        set(node, attribute, std::to_string(node.select_nodes(path).size()));
    }
}

class Report {
public:
    Report() : root_(document_.append_child("testsuites")) { set(root_, "name", "convscope"); }

    Node add_suite(const std::string& model, double seconds) {
        const Node suite = root_.append_child("testsuite");
        set(suite, "name", model);
        set_time(suite, seconds);
        return suite;
    }

    void write(const Path& file) {
        for (const Node suite : root_.children()) add_totals(suite);
        add_totals(root_);
        std::ostringstream text;
        document_.save(text, "  ");
        write_file(file, with_mark(text.str(), FileKind::Report));
    }

private:
    pugi::xml_document document_;
    Node root_;
};

}  // namespace

void write_junit(const Path& file, std::span<const Verification> verifications) {
    Report report;
    for (const auto& [request, verdict, seconds] : verifications) {
        Node suite = report.add_suite(request.model, seconds);
        for (const TensorCheck& check : verdict.checks) add_check(suite, check);
        const auto skip = [&, why = "not checked: " +
                                    why_unchecked(verdict)](const std::string& name) {
            add_outcome(add_case(suite, name, 0), "skipped", why, why);
        };
        for (const std::string& name : verdict.unchecked) skip(name);
        if (verdict.is_partial() && verdict.unchecked.empty()) skip("the rest of the model");
        std::vector<std::string> lines = remarks_on(verdict);
        lines.push_back(summary_of(verdict));
        suite.append_child("system-out").text() = fmt::format("{}", fmt::join(lines, "\n")).c_str();
    }
    report.write(file);
}

void write_junit(const Path& file, const CompareReport& comparison) {
    const ModelDiff& diff = comparison.diff;
    const ModelPair& pair = *diff.pair;
    const std::optional<Departure>& departure = comparison.departure;
    Report report;
    Node suite =
        report.add_suite(pair.model.name + " against " + pair.other.name, comparison.seconds);
    for (int i = 0; i < std::ssize(pair.layers); ++i) {
        const LayerErrors& errors = diff.errors[i];
        Node test = add_case(suite, pair.ours(i).name, 0);
        const std::string figures =
            fmt::format("against {}: cosine {:.6f}, SNR {}, own SNR {}",
                        printable(pair.theirs(i).name), errors.total.cosine(),
                        format_snr(errors.total.snr_db()), format_snr(errors.own.snr_db()));
        if (departure && departure->tensor == pair.layers[i].ours.named) {
            add_outcome(test, "failure", "the first departure: " + departure->cause, figures);
        } else if (errors.own.snr_db() < comparison.min_snr) {
            add_outcome(test, "failure",
                        fmt::format("its own SNR is below {:g} dB", comparison.min_snr), figures);
        }
        test.append_child("system-out").text() = figures.c_str();
    }
    if (!pair.output) {
        const std::string why = "the other model has no output of this shape";
        add_outcome(add_case(suite, pair.model.graph->tensors[pair.model.output()].name, 0),
                    "failure", why, why);
    }
    if (diff.left_out > 0) {
        const std::string why = fmt::format("{} could not be read", diff.left_out);
        add_outcome(add_case(suite, "inputs", 0), "error", why, why);
    }
    suite.append_child("system-out").text() = summary_of(comparison).c_str();
    report.write(file);
}

void write_junit_error(const Path& file, const std::string& model, const std::string& message) {
    Report report;
    add_outcome(add_case(report.add_suite(model, 0), "verify", 0), "error", message, message);
    report.write(file);
}

}  // namespace convscope::app
