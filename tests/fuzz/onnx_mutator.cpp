#include "tests/fuzz/onnx_mutator.hpp"

#include <array>
#include <cstring>
#include <limits>
#include <random>

#include <onnx/onnx_pb.h>

#include "engine/onnx/importer.hpp"

namespace convscope::test {
namespace {

class Mutator {
public:
    explicit Mutator(unsigned seed) : dice_(seed) {}

    void change(onnx::ModelProto& model) {
        onnx::GraphProto& graph = *model.mutable_graph();
        switch (below(8)) {
            case 0:
                return change_one(*model.mutable_opset_import(),
                                  [this](auto& o) { o.set_version(7 + below(18)); });
            case 1: return change_one(*graph.mutable_input(), [this](auto& i) { change_shape(i); });
            case 2:
            case 3:
                return change_one(*graph.mutable_initializer(),
                                  [this](auto& t) { change_tensor(t); });
            default:
                return change_one(*graph.mutable_node(), [&](auto& n) { change_node(n, graph); });
        }
    }

private:
    int below(std::size_t end) { return static_cast<int>(dice_() % end); }

    std::int64_t integer() {
        using Limits = std::numeric_limits<std::int64_t>;
        constexpr std::array<std::int64_t, 9> kEdges{Limits::min(),   Limits::max(), -(1LL << 31),
                                                     (1LL << 31) - 1, 1LL << 32,     1LL << 62,
                                                     1 << 30,         1 << 14,       1000};
        return below(4) == 0 ? kEdges[below(kEdges.size())] : below(12) - 4;
    }

    float real() {
        using Limits = std::numeric_limits<float>;
        constexpr std::array kEdges{Limits::quiet_NaN(),
                                    Limits::infinity(),
                                    -Limits::infinity(),
                                    Limits::max(),
                                    -1e20F,
                                    Limits::denorm_min(),
                                    1e-7F,
                                    1e9F};
        return below(3) == 0 ? kEdges[below(kEdges.size())] : (below(24) - 8) / 4.0F;
    }

    template <class List, class Change>
    void change_one(List& list, Change how) {
        if (!list.empty()) how(list[below(list.size())]);
    }

    template <class List, class Make>
    void change_list(List& list, Make make) {
        const int way = below(6);
        if (way == 0) list.Add(make());
        if (way == 1 && !list.empty()) list.RemoveLast();
        if (way > 1) change_one(list, [&](auto& number) { number = make(); });
    }

    void change_shape(onnx::ValueInfoProto& input) {
        auto& sizes = *input.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim();
        if (below(6) == 0) return sizes.Add()->set_dim_value(1);
        if (below(6) == 0 && !sizes.empty()) return sizes.RemoveLast();
        change_one(sizes, [this](auto& size) { size.set_dim_value(integer()); });
    }

    template <class Number>
    void overwrite(std::string& raw, Number number) {
        const std::size_t count = raw.size() / sizeof number;
        if (count > 0) std::memcpy(&raw[below(count) * sizeof number], &number, sizeof number);
    }

    void change_tensor(onnx::TensorProto& tensor) {
        const bool is_long = tensor.data_type() == onnx::TensorProto::INT64;
        std::string& raw = *tensor.mutable_raw_data();
        if (below(3) > 0) return is_long ? overwrite(raw, integer()) : overwrite(raw, real());
        change_list(*tensor.mutable_dims(), [this] { return below(5); });
        std::size_t bytes = is_long ? 8 : 4;
        for (const std::int64_t size : tensor.dims()) bytes *= size;
        if (bytes < 2048) raw.resize(bytes);
    }

    void change_node(onnx::NodeProto& node, onnx::GraphProto& graph) {
        static const std::vector<std::string> types = supported_operators();
        const int way = below(10);
        if (way == 0) node.set_op_type(types[below(types.size())]);
        if (way == 1) {
            // A constant or a computed value, where the reader may expect the other.
            change_one(*node.mutable_input(), [&](std::string& name) {
                change_one(*graph.mutable_input(), [&](auto& input) { name = input.name(); });
            });
        }
        if (way == 2 && node.input_size() > 0) node.mutable_input()->RemoveLast();
        if (way == 3 && node.input_size() > 0 && node.output_size() > 0) {
            onnx::NodeProto& next = *graph.add_node() = node;
            next.set_input(0, node.output(0));
            next.set_output(0, node.output(0) + "'");
        }
        if (way < 4) return;
        change_one(*node.mutable_attribute(), [this](onnx::AttributeProto& attribute) {
            if (attribute.has_i()) attribute.set_i(integer());
            if (attribute.has_f()) attribute.set_f(real());
            if (attribute.has_t()) change_tensor(*attribute.mutable_t());
            if (attribute.type() == onnx::AttributeProto::INTS)
                change_list(*attribute.mutable_ints(), [this] { return integer(); });
        });
    }

    std::minstd_rand dice_;
};

}  // namespace

std::optional<std::string> mutate_model(std::string_view bytes, unsigned seed) {
    onnx::ModelProto model;
    if (!model.ParseFromString(std::string(bytes)) || !model.has_graph()) return std::nullopt;
    Mutator mutator(seed);
    for (unsigned changes = 0; changes <= seed % 3; ++changes) mutator.change(model);
    return model.SerializeAsString();
}

}  // namespace convscope::test
