// The installed interface of convscope's engine. It needs C++17.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace convscope {

/// Every failure, with a message that names its cause.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// `Cuda` never falls back to the CPU.
enum class Processor : std::uint8_t { Auto, Cpu, Cuda };

/// In the model's own shape, last axis fastest.
struct Array {
    std::vector<std::int64_t> shape;
    std::vector<float> values;
};

struct Class {
    int index = 0;
    std::string label;
    float probability = 0;  ///< The score itself, for a model that gives scores.
};

/// A model, and every tensor of its last run. Use it from one thread at a time.
class Network {
public:
    /// A built-in or downloaded model's name, or an ONNX file, whose card says how it is fed.
    explicit Network(const std::string& model, Processor processor = Processor::Auto);
    /// The bytes of an ONNX file with no external data. They are not needed afterwards.
    Network(const void* bytes, std::size_t size, Processor processor = Processor::Auto);
    Network(Network&&) noexcept;
    Network& operator=(Network&&) noexcept;
    ~Network();

    /// The input first, and then in running order.
    std::vector<std::string> tensor_names() const;

    /// A picture is preprocessed; a `.npy` tensor is fed as it is.
    void run(const std::filesystem::path& input);
    void run(const Array& input);

    Array tensor(const std::string& name) const;
    /// The best first. Empty unless the model gives classes.
    std::vector<Class> top(int count) const;

    /// Explains the last run by a method such as "gradcam", by default for the top class. Returns
    /// the array that `--explain` writes as `map`.
    Array explain(const std::string& method, std::optional<int> class_index = std::nullopt);

private:
    struct State;

    std::unique_ptr<State> state_;
};

}  // namespace convscope
#pragma GCC visibility pop
