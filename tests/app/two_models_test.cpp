// --compare, and --verify with a reference from another form of the model.
#include <deque>

#include <fmt/core.h>
#include <pugixml.hpp>

#include "tests/app/verifying_fixture.hpp"

namespace convscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kUnits = 16;

Floats matrix_of(unsigned seed, float factor = 1) {
    return mapped(random_floats(std::int64_t{kUnits} * kUnits, seed, 0.4F),
                  [=](double value) { return factor * value; });
}

std::string dense_layer(const std::string& input, const std::string& output, unsigned seed,
                        float factor = 1) {
    return floats(output + "w", "16 16", listed(matrix_of(seed, factor))) +
           node("MatMul", input + " " + output + "w", output);
}

/// Three dense layers with ReLUs between them. The inner tensors are `prefix` and 1 to 4.
std::string three_layers(const std::string& prefix, float second_factor = 1,
                         const std::string& end = "y") {
    const auto name = [&](int number) { return prefix + std::to_string(number); };
    return dense_layer("x", name(1), 1) + node("Relu", name(1), name(2)) +
           dense_layer(name(2), name(3), 2, second_factor) + node("Relu", name(3), name(4)) +
           dense_layer(name(4), end, 3);
}

/// As ONNX Runtime's quantiser writes it: the ReLU is gone, and the unclipped layer has its name.
std::string rounded(const std::string& tensor, float scale) {
    return floats(tensor + "s", "", listed({scale})) + small_integers(tensor + "z", 2, "", "0") +
           node("QuantizeLinear", fmt::format("{0} {0}s {0}z", tensor), tensor + "q") +
           node("DequantizeLinear", fmt::format("{0}q {0}s {0}z", tensor), tensor + "d");
}

std::string quantised_layers(const std::string& prefix, float second_scale) {
    return dense_layer("x", prefix + "2", 1) + rounded(prefix + "2", 0.03F) +
           dense_layer(prefix + "2d", prefix + "4", 2) + rounded(prefix + "4", second_scale) +
           dense_layer(prefix + "4d", "y", 3);
}

class TwoModels : public OnDevice {
protected:
    TwoModels() {
        for (unsigned i = 0; i < 6; ++i)
            scratch.write(fmt::format("in/{}.npy", i),
                          encode_npy({{1, kUnits}, random_floats(kUnits, 10 + i)}));
    }
    Path model(const std::string& body) {
        return write_model(folders.emplace_back(), "1 16", body);
    }
    static Outcome run(const Path& file, Words words) {
        words.insert(words.end(), {"--model", file, "--device", device_key(GetParam()),
                                   "--output-kind", "logits"});
        return convscope(words);
    }
    nlohmann::json compared(const std::string& one, const std::string& other, Words flags = {}) {
        flags.insert(flags.end(), {"--compare", model(other), scratch / "in", "--json"});
        const Outcome outcome = run(model(one), flags);
        EXPECT_EQ(outcome.err, "");
        nlohmann::json report = json_lines(outcome).at(0);
        EXPECT_EQ(outcome.status, report["first_departure"].is_null() ? 0 : 1);
        return report;
    }
    nlohmann::json verified(const std::string& source, const std::string& shipped,
                            Words layers = {}) {
        layers.insert(layers.end(), {"--export", scratch / "r.npz", scratch / "in"});
        EXPECT_EQ(run(model(source), layers).status, 0);
        return json_lines(
                   run(model(shipped), {"--verify", "--reference", scratch / "r.npz", "--json"}))
            .at(0);
    }
    static Words pairs_in(const nlohmann::json& report) {
        Words pairs;
        for (const nlohmann::json& pair : report["tensors"])
            pairs.push_back(fmt::format("{}={}", pair["name"].get<std::string>(),
                                        pair["other"].get<std::string>()));
        return pairs;
    }

    Scratch scratch;
    std::deque<Scratch> folders;
};

TEST_P(TwoModels, ARenamedCopyLinesUpAndAFaultIsFoundInItsLayerAlone) {
    const nlohmann::json same = compared(three_layers("a"), three_layers("b"));
    EXPECT_THAT(pairs_in(same), ElementsAre("x=x", "a1=b1", "a2=b2", "a3=b3", "a4=b4", "y=y"));
    EXPECT_TRUE(same["first_departure"].is_null());

    // Scaling by 1.01 leaves an error of a hundredth, which is 40 dB, in every later tensor.
    const nlohmann::json faulty = compared(three_layers("a"), three_layers("b", 1.01F));
    EXPECT_EQ(faulty["first_departure"], "a3");
    EXPECT_NEAR(faulty["tensors"][3]["own_snr_db"], 40, 0.01);
    EXPECT_NEAR(faulty["tensors"][5]["snr_db"], 40, 0.01);
    EXPECT_NEAR(faulty["tensors"][5]["cosine"], 1, 1e-9);
    EXPECT_GT(faulty["tensors"][5]["own_snr_db"], 100);
    EXPECT_TRUE(compared(three_layers("a"), three_layers("b", 1.01F),
                         {"--min-snr", "39"})["first_departure"]
                    .is_null());

    const nlohmann::json flipped = compared(three_layers("a"), three_layers("b", -1));
    EXPECT_EQ(pairs_in(flipped), pairs_in(same));
    EXPECT_NEAR(flipped["tensors"][3]["cosine"], -1, 1e-6);
    EXPECT_EQ(compared(three_layers("a"), three_layers("b", 1e38F))["first_departure"], "a3");
}

TEST_P(TwoModels, AFusedLayerPairsWithTheBatchNormWhoseValuesItHas) {
    const std::string unfused =
        dense_layer("x", "conv", 1) + filled("g", "16", kUnits, 3) +
        filled("zero", "16", kUnits, 0) + filled("one", "16", kUnits, 1) +
        node("BatchNormalization", "conv g zero zero one", "norm", float_attribute("epsilon", 0)) +
        node("Relu", "norm", "y");
    const std::string fused = dense_layer("x", "conv", 1, 3) + node("Relu", "conv", "y");
    const nlohmann::json report = compared(unfused, fused);
    EXPECT_THAT(pairs_in(report), ElementsAre("x=x", "norm=conv", "y=y"));
    EXPECT_TRUE(report["first_departure"].is_null());
    EXPECT_THAT(pairs_in(compared(fused, unfused)), ElementsAre("x=x", "conv=norm", "y=y"));
    // The array from before the batch norm has no partner.
    EXPECT_EQ(verified(unfused, fused)["first_failure"], "conv");
    EXPECT_EQ(verified(unfused, fused, {"--layer", "norm", "--layer", "y"})["verdict"], "passed");
}

TEST_P(TwoModels, AQuantisedLayerIsItsDequantisedOutputAndCanBeKeptInFloat) {
    for (const std::string prefix : {"a", "b"}) {
        const nlohmann::json sound = compared(three_layers("a"), quantised_layers(prefix, 0.05F));
        EXPECT_THAT(pairs_in(sound),
                    ElementsAre("x=x", "a2=" + prefix + "2d", "a4=" + prefix + "4d", "y=y"));
        EXPECT_TRUE(sound["first_departure"].is_null());
    }
    const std::string narrow = quantised_layers("b", 0.002F);
    EXPECT_EQ(compared(three_layers("a"), narrow)["first_departure"], "a4");
    const nlohmann::json mended = compared(three_layers("a"), narrow, {"--keep-float", "a4"});
    EXPECT_TRUE(mended["first_departure"].is_null());
    EXPECT_GT(mended["tensors"][2]["own_snr_db"], 90);
    EXPECT_LT(mended["tensors"][1]["own_snr_db"], 60);
    expect_refusal(run(model(three_layers("a")), {"--compare", model(three_layers("b")),
                                                  scratch / "in", "--keep-float", "a2"}),
                   "cannot be kept in float");
}

TEST_P(TwoModels, ADepartureFailsItsCaseInJunit) {
    const Path report = scratch / "report.xml";
    const Outcome outcome =
        run(model(three_layers("a")),
            {"--compare", model(three_layers("b", 1.1F)), scratch / "in", "--junit", report});
    EXPECT_THAT(outcome.out, HasSubstr("first departure at a3: its own SNR is 20.0 dB"));
    pugi::xml_document document;
    ASSERT_TRUE(document.load_file(report.c_str()));
    const pugi::xpath_node_set failed = document.select_nodes("//testcase[failure]");
    ASSERT_EQ(failed.size(), 1);
    EXPECT_STREQ(failed[0].node().attribute("name").value(), "a3");
    EXPECT_EQ(run(model(three_layers("a")),
                  {"--compare", scratch / "gone.onnx", scratch / "in", "--junit", report})
                  .status,
              2);
    EXPECT_THAT(read_file(report), HasSubstr("<error"));
}

TEST_P(TwoModels, OtherArchitecturesGetCkaWhichIgnoresRotationAndScale) {
    // A wider layer that holds the same units twice, doubled.
    const Floats weights = matrix_of(1, 2);
    Floats twice;
    for (auto row = weights.begin(); row != weights.end(); row += kUnits) {
        for (int copy = 0; copy < 2; ++copy) twice.insert(twice.end(), row, row + kUnits);
    }
    const std::string wide = floats("w", "16 32", listed(twice)) + node("MatMul", "x w", "h") +
                             node("Relu", "h", "r") + node("Neg", "r", "y");
    const nlohmann::json report = compared(three_layers("a"), wide);
    EXPECT_EQ(report["first_departure"], "y");
    EXPECT_EQ(report["cka"]["tensors"], R"(["a2", "a4", "y"])"_json);
    EXPECT_NEAR(report["cka"]["values"][0][0], 1, 1e-5);
    EXPECT_LT(report["cka"]["values"][2][0], 0.99);
}

TEST_P(TwoModels, VerifyFindsRenamedTensorsAndStillFindsTheFault) {
    const nlohmann::json sound = verified(three_layers("a"), three_layers("b"));
    EXPECT_EQ(sound["verdict"], "passed");
    EXPECT_EQ(sound["tensors"][2]["tensor"], "b3");
    for (const float factor : {1.001F, -1.0F, 0.0F})
        EXPECT_EQ(verified(three_layers("a"), three_layers("b", factor))["first_failure"], "a3")
            << factor;
    EXPECT_EQ(verified(three_layers("a"), quantised_layers("b", 0.05F))["verdict"], "partial");
    // The layer and its ReLU are one tensor there.
    EXPECT_THAT(verified(three_layers("a"), quantised_layers("b", 0.002F))["first_failure"]
                    .get<std::string>(),
                testing::AnyOf("a3", "a4"));
}

TEST_P(TwoModels, VerifyDoesNotTakeAnInnerTensorForTheOutput) {
    const std::string source = three_layers("a", 1, "logits") + node("Identity", "logits", "y");
    const std::string shipped = three_layers("b", 1, "inner") + node("Neg", "inner", "y");
    EXPECT_EQ(verified(source, shipped, {"--layer", "logits"})["first_failure"], "y");
    EXPECT_EQ(verified(source, shipped)["first_failure"], "y");
}

TEST_P(TwoModels, VerifyHoldsAModulesNameToItsOutput) {
    const std::string source = three_layers("a", 1, "head") + node("Relu", "head", "y");
    const auto shipped = [](const std::string& last) {
        return three_layers("b", 1, "c") + node("Identity", "c", "d", "name: '/head/fc/Identity'") +
               node(last, "d", "e", fmt::format("name: '/head/{}'", last)) + node("Relu", "e", "y");
    };
    EXPECT_EQ(verified(source, shipped("Identity"), {"--layer", "head"})["verdict"], "passed");
    EXPECT_EQ(verified(source, shipped("Neg"), {"--layer", "head"})["first_failure"], "head");
}

TEST_P(TwoModels, EveryLayerOfAFloat16ModelIsFloat16) {
    const auto half = [](const std::string& tensor) {
        return node("Cast", tensor, tensor + "h", int_attribute("to", 10));
    };
    const std::string layers = half("x") + floats("w", "16 16", listed(matrix_of(1))) + half("w") +
                               node("MatMul", "xh wh", "a1") + node("Relu", "a1", "a2") +
                               floats("v", "16 16", listed(matrix_of(2))) + half("v") +
                               node("MatMul", "a2 vh", "a3") +
                               node("Cast", "a3", "y", int_attribute("to", 1));
    const std::string source = dense_layer("x", "a1", 1) + node("Relu", "a1", "a2") +
                               dense_layer("a2", "a3", 2) + node("Identity", "a3", "y");
    EXPECT_EQ(verified(source, layers)["verdict"], "passed");

    const Path conv = write_model(scratch, "1 1 1 1",
                                  half("x") + floats("w", "1 1 1 1", "400") + half("w") +
                                      node("Conv", "xh wh", "c") +
                                      node("Cast", "c", "y", int_attribute("to", 1)));
    run(conv, {"--export", scratch / "c.npz",
               scratch.write("big.npy", encode_npy({{1, 1, 1, 1}, {400}}))});
    EXPECT_THAT(read_npz(scratch / "c.npz").at("y").tensor.values, ElementsAre(kInfinity));
}

INSTANTIATE_ON(TwoModels, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
