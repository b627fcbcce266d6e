#include <cmath>

#include <gif_lib.h>

#include "engine/base/errors.hpp"
#include "engine/figures/formats.hpp"

namespace convscope {
namespace {

constexpr int kGifColours = 256;

struct IndexedFrame {
    std::vector<GifByteType> indices;
    std::array<GifColorType, kGifColours> palette{};
};

void check_gif(int result) {
    if (result != GIF_OK) throw MachineError("the animation cannot be encoded");
}

/// giflib's palette has five bits a colour, which would turn white grey. So each entry becomes the
/// mean of its pixels, and the last is kept for the background.
IndexedFrame indexed(const Image& image) {
    const std::size_t count = image.samples.size() / 3;
    std::array<std::vector<GifByteType>, 3> planes;
    for (std::size_t i = 0; i < image.samples.size(); ++i)
        planes[i % 3].push_back(image.samples[i]);
    IndexedFrame frame{std::vector<GifByteType>(count)};
    int colours = kGifColours - 1;
    check_gif(GifQuantizeBuffer(image.width, image.height, &colours, planes[0].data(),
                                planes[1].data(), planes[2].data(), frame.indices.data(),
                                frame.palette.data()));
    std::array<std::array<std::uint64_t, 4>, kGifColours> sums{};
    for (std::size_t i = 0; i < count; ++i) {
        if ((planes[0][i] & planes[1][i] & planes[2][i]) == 255) frame.indices[i] = kGifColours - 1;
        for (int c = 0; c < 3; ++c) sums[frame.indices[i]][c] += planes[c][i];
        ++sums[frame.indices[i]][3];
    }
    for (int i = 0; i < kGifColours; ++i) {
        const auto mean = [&](int c) {
            return static_cast<GifByteType>(sums[i][c] / std::max<std::uint64_t>(sums[i][3], 1));
        };
        frame.palette[i] = {mean(0), mean(1), mean(2)};
    }
    return frame;
}

void put_endless_loop(GifFileType* file) {
    constexpr std::string_view kApplication = "NETSCAPE2.0";
    constexpr std::array<GifByteType, 3> kForever{1, 0, 0};
    check_gif(EGifPutExtensionLeader(file, APPLICATION_EXT_FUNC_CODE));
    check_gif(EGifPutExtensionBlock(file, kApplication.size(), kApplication.begin()));
    check_gif(EGifPutExtensionBlock(file, kForever.size(), kForever.data()));
    check_gif(EGifPutExtensionTrailer(file));
}

void put_frame(GifFileType* file, const Image& image, double seconds) {
    IndexedFrame frame = indexed(image);
    const GraphicsControlBlock control{
        DISPOSE_DO_NOT, false, static_cast<int>(std::lround(100 * seconds)), NO_TRANSPARENT_COLOR};
    std::array<GifByteType, 4> extension{};
    EGifGCBToExtension(&control, extension.data());
    check_gif(EGifPutExtension(file, GRAPHICS_EXT_FUNC_CODE, extension.size(), extension.data()));
    const ColorMapObject colours{kGifColours, 8, false, frame.palette.data()};
    check_gif(EGifPutImageDesc(file, 0, 0, image.width, image.height, false, &colours));
    check_gif(EGifPutLine(file, frame.indices.data(), static_cast<int>(frame.indices.size())));
}

}  // namespace

std::string gif_of(std::span<const Page> frames, float scale, double seconds_each) {
    constexpr double kLastSeconds = 1.5;
    std::string bytes;
    const auto append = [](GifFileType* file, const GifByteType* more, int count) {
        static_cast<std::string*>(file->UserData)
            ->append(reinterpret_cast<const char*>(more), count);
        return count;
    };
    const auto close = [](GifFileType* file) { EGifCloseFile(file, nullptr); };
    std::unique_ptr<GifFileType, decltype(close)> file(EGifOpen(&bytes, append, nullptr));
    check_gif(file ? GIF_OK : GIF_ERROR);
    EGifSetGifVersion(file.get(), true);
    for (const Page& page : frames) {
        const Image image = pixels_of(page, scale);
        if (&page == &frames.front()) {
            check_gif(EGifPutScreenDesc(file.get(), image.width, image.height, 8, 0, nullptr));
            put_endless_loop(file.get());
        }
        put_frame(file.get(), image, &page == &frames.back() ? kLastSeconds : seconds_each);
    }
    file.reset();
    return bytes;
}

}  // namespace convscope
