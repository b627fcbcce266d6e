#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <gmock/gmock.h>

#include "engine/base/errors.hpp"
#include "engine/base/files.hpp"
#include "engine/base/tensor.hpp"

namespace convscope::test {

/// A new folder, removed with its contents at the end. Its name has a space and an accent.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    const Path& path() const { return path_; }
    Path operator/(const Path& name) const { return path_ / name; }

    /// Both make the folders on the way.
    Path write(const Path& name, std::string_view bytes) const;
    Path copy(const Path& from, const Path& name) const;

private:
    Path path_;
};

/// While it lives, scans are cached here and not in the user's own folder.
struct PrivateCache {
    PrivateCache();
    PrivateCache(const PrivateCache&) = delete;
    PrivateCache& operator=(const PrivateCache&) = delete;
    ~PrivateCache();

    Scratch folder;
    std::optional<std::string> before;
};

/// A file of tests/data; see tools/make_test_data.py.
Path fixture(const std::string& name);
Path sample(const std::string& name);

Path project_folder();
/// Public data that is not part of the project: $CONVSCOPE_TEST_DATA, or ../shared/data.
Path outside_data(const std::string& name);

/// A folder of inputs with their right answers, from `cases` beside that data.
inline Path outside_case(const std::string& name) {
    return (outside_data("../cases") / name).lexically_normal();
}

std::string encode_npy(const Tensor& tensor);

inline auto refuses_with(const std::string& words) {
    return testing::ThrowsMessage<InputError>(testing::HasSubstr(words));
}

}  // namespace convscope::test

/// Only for outside data. CI accepts no other reason for a skip, but for a missing GPU.
#define SKIP_IF_ABSENT(path) \
    if (!std::filesystem::exists(path)) GTEST_SKIP() << "no outside data: " << (path)
