// libFuzzer's entries. $CONVSCOPE_FUZZ_READER chooses the reader; see scripts/fuzz.
#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/onnx_mutator.hpp"
#include "tests/fuzz/readers.hpp"

namespace {

std::string_view reader() {
    static const char* const chosen = std::getenv("CONVSCOPE_FUZZ_READER");
    return chosen ? chosen : "onnx";
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

extern "C" [[gnu::visibility("default")]] std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data,
                                                                              std::size_t size,
                                                                              std::size_t room,
                                                                              unsigned seed) {
    char* bytes = reinterpret_cast<char*>(data);
    const bool keeps_form = reader() == "onnx" && seed % 4 != 0;
    const auto model =
        keeps_form ? convscope::test::mutate_model({bytes, size}, seed) : std::nullopt;
    return model ? model->copy(bytes, room) : LLVMFuzzerMutate(data, size, room);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    convscope::test::feed_reader(reader(), {reinterpret_cast<const char*>(data), size});
    return 0;
}
// NOLINTEND(readability-identifier-naming)
