// The stored values that mean black and white in a picture of more than eight bits a sample.
#pragma once

#include "engine/base/errors.hpp"

namespace convscope {

struct SampleRange {
    double low = 0;
    double high = 0;

    /// Stands for each picture's own least and largest sample.
    static constexpr SampleRange each() { return {}; }
    bool operator==(const SampleRange&) const = default;
};

/// A deep picture does not say what its samples' range is, and none was given.
class UnstatedRange : public FileError {
public:
    UnstatedRange(const std::filesystem::path& file, const std::string& cause, SampleRange found)
        : FileError(file, cause), found_(found) {}

    /// The picture's least and largest sample.
    SampleRange found() const { return found_; }

private:
    SampleRange found_;
};

}  // namespace convscope
