#include "engine/graph/prefix.hpp"

namespace convscope {

std::shared_ptr<const Graph> graph_up_to(const Graph& graph, TensorId last) {
    auto prefix = std::make_shared<Graph>(graph);
    prefix->tensors.resize(last + 1);
    prefix->nodes.erase(prefix->nodes.begin() + last, prefix->nodes.end());
    prefix->outputs = {last};
    prefix->tail.reset();
    for (TensorDesc& tensor : prefix->tensors)
        std::erase_if(tensor.read_by, [last](TensorId reader) { return reader > last; });
    return prefix;
}

}  // namespace convscope
