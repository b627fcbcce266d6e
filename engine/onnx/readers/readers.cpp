#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {

const Readers& all_readers() {
    static const Readers all = [] {
        Readers readers;
        for (const auto family :
             {activation_readers, attention_readers, einsum_readers, indexing_readers,
              logic_readers, sampling_readers, selection_readers, arithmetic_readers,
              constant_readers, fused_readers, layer_readers, movement_readers,
              normalisation_readers, pool_readers, quantised_readers, resize_readers}) {
            readers.merge(family());
        }
        return readers;
    }();
    return all;
}

Reader single(std::function<Value(const NodeReader&)> read) {
    return {[read = std::move(read)](const NodeReader& node) { return Values{read(node)}; }};
}

const Value& real_input(const NodeReader& node, int index) {
    const Value& value = node.input(index);
    if (!value.is_float() && !value.is_constant()) throw Unsupported("on integers");
    return value;
}

}  // namespace convscope::onnx_import
