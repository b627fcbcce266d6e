#include <numeric>

#include "engine/io/npy.hpp"
#include "engine/io/npz.hpp"
#include "tests/support/files.hpp"

namespace convscope::test {
namespace {

Tensor counting() {
    Tensor tensor = Tensor::with_shape({2, 3, 4});
    std::iota(tensor.values.begin(), tensor.values.end(), -5.0F);
    return tensor;
}

TEST(Npz, ReadsEveryTypeAndOrderThatNumpySaves) {
    const auto arrays = read_npz(fixture("counting.npz"));
    ASSERT_EQ(arrays.size(), 7);
    for (const auto& [name, stored] : arrays) {
        EXPECT_EQ(stored.tensor.shape, counting().shape) << name;
        EXPECT_EQ(stored.tensor.values, counting().values) << name;
        EXPECT_EQ(stored.was_half, name == "float16");
    }
}

TEST(Npy, WritesTheBytesThatNumpyWrites) {
    EXPECT_EQ(encode_npy(counting()), read_file(fixture("counting.npy")));
}

TEST(Npy, RefusesEveryTruncation) {
    const std::string bytes = read_file(fixture("counting.npy"));
    for (std::size_t length = 6; length < bytes.size(); ++length) {
        EXPECT_THAT([&] { decode_npy(bytes.substr(0, length)); }, refuses_with("truncated"))
            << length;
    }
}

TEST(Npy, RefusesOtherTypesByName) {
    std::string bytes = read_file(fixture("counting.npy"));
    bytes.replace(bytes.find("<f4"), 3, "<c8");
    EXPECT_THAT([&] { decode_npy(bytes); }, refuses_with("'<c8'"));
}

TEST(Npz, KeepsOddNamesAndShapes) {
    const Scratch scratch;
    write_npz(scratch / "a.npz",
              {{"/conv/../é:0", counting()}, {"scalar", {{}, {7}}}, {"none", {{0, 3}, {}}}});
    const auto arrays = read_npz(scratch / "a.npz");
    EXPECT_EQ(arrays.at("/conv/../é:0").tensor.values, counting().values);
    EXPECT_EQ(arrays.at("scalar").tensor.values, Floats{7});
    EXPECT_EQ(arrays.at("none").tensor.shape, (Shape{0, 3}));
}

TEST(Npz, NoticesOneFlippedBit) {
    const Scratch scratch;
    write_npz(scratch / "a.npz", {{"values", counting()}});
    std::string bytes = read_file(scratch / "a.npz");
    bytes[bytes.find("NUMPY") + 150] ^= 1;
    EXPECT_THAT([&] { read_npz(scratch.write("b.npz", bytes)); },
                refuses_with("'values': the data is damaged"));
}

}  // namespace
}  // namespace convscope::test
