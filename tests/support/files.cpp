#include "tests/support/files.hpp"

#include <cstdlib>
#include <fstream>

#include "engine/base/assets.hpp"
#include "engine/io/npy.hpp"

namespace convscope::test {
namespace {

namespace fs = std::filesystem;

}  // namespace

PrivateCache::PrivateCache() {
    if (const char* folder_before = std::getenv("XDG_CACHE_HOME")) before = folder_before;
    setenv("XDG_CACHE_HOME", folder.path().c_str(), 1);
}

PrivateCache::~PrivateCache() {
    before ? setenv("XDG_CACHE_HOME", before->c_str(), 1) : unsetenv("XDG_CACHE_HOME");
}

Scratch::Scratch() {
    std::string pattern = fs::canonical(fs::temp_directory_path()) / "convscope é-XXXXXX";
    if (!mkdtemp(pattern.data())) throw std::runtime_error("cannot make " + pattern);
    path_ = pattern;
}

Scratch::~Scratch() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

Path Scratch::write(const Path& name, std::string_view bytes) const {
    Path file = path_ / name;
    fs::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << bytes;
    return file;
}

Path Scratch::copy(const Path& from, const Path& name) const {
    return write(name, read_file(from));
}

std::string encode_npy(const Tensor& tensor) {
    return npy_header(tensor.shape)
        .append(reinterpret_cast<const char*>(tensor.values.data()),
                tensor.values.size() * sizeof(float));
}

/// By way of the assets, so that the tests also run from a copy of the build on another machine.
Path project_folder() {
    return assets_folder().parent_path();
}

Path fixture(const std::string& name) {
    return project_folder() / "tests" / "data" / name;
}

Path sample(const std::string& name) {
    return assets_folder() / "samples" / name;
}

Path outside_data(const std::string& name) {
    const char* chosen = std::getenv("CONVSCOPE_TEST_DATA");
    return (chosen ? Path(chosen) : project_folder().parent_path() / "shared" / "data") / name;
}

}  // namespace convscope::test
