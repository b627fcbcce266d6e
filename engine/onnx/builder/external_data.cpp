#include "engine/onnx/builder/external_data.hpp"

#include <fstream>
#include <map>

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace convscope::onnx_import {
namespace {

namespace fs = std::filesystem;

bool leads_out(const Path& relative) {
    return relative.empty() || relative.is_absolute() || *relative.begin() == "..";
}

InputError complaint(const std::string& name, const std::string& cause) {
    return InputError{fmt::format("the side file '{}' {}", name, cause)};
}

}  // namespace

Path ExternalData::locate(const std::string& name) const {
    if (!model_) throw complaint(name, "cannot be found from memory; load the model by its path");
    const std::string outside = "lies outside the model's folder";
    if (name.find('\0') != std::string::npos || leads_out(Path(name).lexically_normal())) {
        throw complaint(name, outside);
    }
    const Path folder = fs::absolute(*model_).parent_path();
    std::error_code error;
    Path file = fs::canonical(folder / name, error);
    if (error || !fs::is_regular_file(file)) {
        throw complaint(name, "is missing; it holds weights, and belongs beside the model");
    }
    // Hugging Face's cache links both the model and its side file into one other folder.
    if (leads_out(file.lexically_relative(fs::canonical(folder))) &&
        leads_out(file.lexically_relative(fs::canonical(*model_).parent_path()))) {
        throw complaint(name, outside);
    }
    return file;
}

std::string ExternalData::read(const onnx::TensorProto& tensor, std::size_t size) {
    std::map<std::string, std::string> entries{{"offset", "0"}, {"length", std::to_string(size)}};
    for (const auto& entry : tensor.external_data()) entries[entry.key()] = entry.value();
    const std::string& name = entries["location"];
    const Path file = locate(name);
    require_not_output(file);
    const std::int64_t offset = parse_integer(entries["offset"]).value_or(-1);
    if (offset < 0 || parse_integer(entries["length"]) != static_cast<std::int64_t>(size)) {
        throw complaint(name, "is given a wrong offset or length for " + tensor.name());
    }
    if (fs::file_size(file) < offset + size) throw complaint(name, "is truncated");

    std::string bytes(size, '\0');
    std::ifstream stream(file, std::ios::binary);
    if (!stream.seekg(offset).read(bytes.data(), std::ssize(bytes))) {
        throw complaint(name, "cannot be read");
    }
    fingerprint_ = std::hash<std::string>{}(
        fmt::format("{} {}", fingerprint_, fs::last_write_time(file).time_since_epoch().count()));
    return bytes;
}

}  // namespace convscope::onnx_import
