// Arrays, pictures and text on their way in and out.
#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/data/inputs.hpp"
#include "engine/image/codecs/codec.hpp"
#include "engine/image/codecs/format.hpp"
#include "engine/io/npy.hpp"
#include "engine/model/held_inputs.hpp"
#include "engine/model/input.hpp"
#include "python/bindings/bindings.hpp"

namespace convscope::python {
namespace {

template <class Sample>
using Pixels = nb::ndarray<const Sample, nb::ndim<3>, nb::c_contig, nb::device::cpu>;

/// Height x width x channels: grey or RGB, perhaps with alpha.
template <class Sample>
Input picture_from(const Pixels<Sample>& pixels) {
    if (pixels.size() == 0 || pixels.shape(2) > 4)
        throw InputError(
            fmt::format("a picture is height x width x 1 to 4 channels, and this is {}x{}x{}",
                        pixels.shape(0), pixels.shape(1), pixels.shape(2)));
    check_pixel_count(pixels.shape(1), pixels.shape(0));
    return {RawImage{
        .width = static_cast<int>(pixels.shape(1)),
        .height = static_cast<int>(pixels.shape(0)),
        .channels = static_cast<int>(pixels.shape(2)),
        .samples = std::vector(pixels.data(), pixels.data() + pixels.size()),
        .full_scale = std::is_integral_v<Sample> ? std::numeric_limits<Sample>::max() : 1.0}};
}

/// None for a tensor.
std::optional<Image> decoded_picture(const Input& input) {
    // Only the size and the usual eight bits are wanted, so any range will do.
    const std::optional<SampleRange> range = parse_sample_range("each");
    if (const auto* raw = std::get_if<RawImage>(&input.content))
        return to_image(*raw, range, input.name());
    const auto* file = std::get_if<Path>(&input.content);
    if (file == nullptr || tensor_shape_in(*file)) return std::nullopt;
    return read_image(*file, range);
}

template <class Owned>
nb::capsule owner_of(std::unique_ptr<Owned>& owned) {
    return {owned.release(), [](void* memory) noexcept { delete static_cast<Owned*>(memory); }};
}

nb::bytes png_of(const Pixels<std::uint8_t>& pixels) {
    const Input input = picture_from(pixels);
    const std::string bytes =
        without_gil([&] { return encode_png(decoded_picture(input).value()); });
    return nb::bytes(bytes.data(), bytes.size());
}

}  // namespace

Path Input::name() const {
    if (const auto* file = std::get_if<Path>(&content)) return *file;
    return std::holds_alternative<Tensor>(content) ? "the tensor" : "the picture";
}

Tensor Input::fed_to(const Model& model) const {
    if (const auto* file = std::get_if<Path>(&content)) return load_input(*file, model);
    if (const auto* tensor = std::get_if<Tensor>(&content)) return as_input(*tensor, model);
    if (!model.takes_images()) {
        throw InputError(fmt::format("{} takes {}, which is no picture; give it floats", model.name,
                                     format_shape(model.input().shape)));
    }
    const Image picture =
        to_image(std::get<RawImage>(content), model.card.preprocessing.sample_range, name());
    return as_input(picture, name(), model);
}

std::pair<Tensor, std::optional<PictureSize>> Input::framed_for(const Model& model) const {
    if (const auto* raw = std::get_if<RawImage>(&content))
        return {fed_to(model), PictureSize{raw->width, raw->height}};
    if (std::holds_alternative<Tensor>(content)) return {fed_to(model), std::nullopt};
    std::variant<Tensor, Image> read = read_input(name(), model);
    if (const Image* image = std::get_if<Image>(&read))
        return {as_input(*image, name(), model), PictureSize{image->width, image->height}};
    return {std::get<Tensor>(std::move(read)), std::nullopt};
}

Tensor Input::held_by(const Model& model, const HeldInput& input) const {
    if (const auto* tensor = std::get_if<Tensor>(&content)) return *tensor;
    const auto* raw = std::get_if<RawImage>(&content);
    if (raw == nullptr && tensor_shape_in(name()))
        return naming_file(name(), [&] { return decode_npy(read_file(name())).tensor; });
    const std::optional<SampleRange>& range = model.card.preprocessing.sample_range;
    const Image picture = raw ? to_image(*raw, range, name()) : read_image(name(), range);
    require_preprocessing(model, name(), picture);
    return held_picture(input, picture, model);
}

Shape shape_of(const FloatArray& array) {
    return {array.shape_ptr(), array.shape_ptr() + array.ndim()};
}

bool is_on_gpu(const FloatArray& array) {
    const int type = array.device_type();
    if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) return false;
    if ((type == nb::device::cuda::value || type == nb::device::cuda_managed::value) &&
        array.device_id() == 0)
        return true;
    throw InputError("the tensor is neither on the CPU nor on the first CUDA GPU");
}

Tensor copy_to_host(const FloatArray& array) {
    if (!is_on_gpu(array))
        return {shape_of(array), Floats(array.data(), array.data() + array.size())};
    choose_device(DeviceChoice::Cuda);
    const GuestScope guest;
    wait_for_default_stream();
    return {shape_of(array), make_cuda_device()->read<float, Floats>(array.data(), array.size())};
}

nb::object to_numpy(Tensor tensor) {
    const std::vector<std::size_t> shape(tensor.shape.begin(), tensor.shape.end());
    tensor.values.reserve(1);  // NumPy wants an address for an empty array too.
    auto owned = std::make_unique<Floats>(std::move(tensor.values));
    float* values = owned->data();
    return nb::ndarray<nb::numpy, float>(values, shape.size(), shape.data(), owner_of(owned))
        .cast();
}

nb::object to_numpy(Image image) {
    const auto size = [](int count) { return static_cast<std::size_t>(count); };
    auto owned = std::make_unique<std::vector<std::uint8_t>>(std::move(image.samples));
    std::uint8_t* samples = owned->data();
    return nb::ndarray<nb::numpy, std::uint8_t>(
               samples, {size(image.height), size(image.width), size(image.channels)},
               owner_of(owned))
        .cast();
}

nb::str to_text(std::string_view text) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is given.
    return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

void bind_inputs(nb::module_& module) {
    nb::class_<Input>(module, "Input")
        .def_static("file", [](const Path& file) { return Input{file}; })
        .def_static("picture", picture_from<std::uint8_t>, nb::arg().noconvert())
        .def_static("picture", picture_from<std::uint16_t>, nb::arg().noconvert())
        .def_static("picture", picture_from<float>, nb::arg().noconvert())
        .def_static("tensor",
                    [](const FloatArray& array) {
                        return Input{without_gil([&] { return copy_to_host(array); })};
                    })
        .def("picture_size", [](const Input& input) -> std::optional<std::pair<int, int>> {
            const std::optional<Image> picture =
                without_gil([&] { return decoded_picture(input); });
            return picture ? std::optional(std::pair(picture->width, picture->height))
                           : std::nullopt;
        });
    module.def("expand_inputs", [](const std::vector<Path>& paths) {
        return without_gil([&] { return expand_inputs(paths); });
    });
    module.def("encode_png", png_of);
}

}  // namespace convscope::python
