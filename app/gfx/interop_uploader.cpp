// The one file that sees both OpenGL and CUDA.
#include "app/gfx/uploader.hpp"
#include "engine/base/errors.hpp"

#if CONVSCOPE_WITH_CUDA
#include <algorithm>
#include <array>

#include <cuda_gl_interop.h>
#include <fmt/core.h>

#include "engine/runtime/array_copy.hpp"
#include "kernels/cuda/runtime/runtime.hpp"

namespace convscope::app {
namespace {

namespace cuda = kernels::cuda;

/// Fails on software GL, on WSL2, and on laptops whose display belongs to another GPU.
bool gl_runs_on_cuda_device() {
    std::array<int, 8> devices{};
    unsigned count = 0;
    if (cudaGLGetDevices(&count, devices.data(), devices.size(), cudaGLDeviceListAll) !=
        cudaSuccess) {
        cudaGetLastError();
        return false;
    }
    return std::count(devices.begin(), devices.begin() + count, 0) > 0;
}

class InteropUploader final : public Uploader {
public:
    explicit InteropUploader(std::span<const AtlasPage> pages) : pages_(pages) {
        for (const AtlasPage& page : pages) {
            cudaGraphicsResource_t resource = nullptr;
            cuda::check(cudaGraphicsGLRegisterImage(&resource, page.texture.id(), GL_TEXTURE_2D,
                                                    cudaGraphicsRegisterFlagsWriteDiscard),
                        "registering a texture");
            resources_.emplace_back(resource);
        }
    }

    void upload(const Snapshot& snapshot) override {
        // Unmapping orders the copy before GL's drawing, so only the copy before need be waited
        // for.
        cuda::check(cudaStreamSynchronize(stream_.get()), "filling a texture");
        for (std::size_t i = 0; i < pages_.size(); ++i)
            fill(snapshot, pages_[i], resources_[i].get());
    }

private:
    void fill(const Snapshot& snapshot, const AtlasPage& page,
              cudaGraphicsResource_t resource) const {
        cudaStream_t stream = stream_.get();
        cuda::check(cudaGraphicsMapResources(1, &resource, stream), "mapping a texture");
        const auto unmap = [stream](cudaGraphicsResource_t mapped) {
            cudaGraphicsUnmapResources(1, &mapped, stream);
        };
        const std::unique_ptr<cudaGraphicsResource, decltype(unmap)> mapping(resource, unmap);
        // The array may differ from one mapping to the next.
        cudaArray_t array = nullptr;
        cuda::check(cudaGraphicsSubResourceGetMappedArray(&array, resource, 0, 0),
                    "mapping a texture");
        copy_rows_to_array(snapshot, page.first_row, page.rows, array, stream);
    }

    std::span<const AtlasPage> pages_;
    cuda::Stream stream_ = cuda::make_stream();
    std::vector<cuda::Owner<cudaGraphicsResource_t, cudaGraphicsUnregisterResource>> resources_;
};

}  // namespace

std::unique_ptr<Uploader> make_interop_uploader(std::span<const AtlasPage> pages) {
    if (!gl_runs_on_cuda_device()) {
        throw MachineError(fmt::format("OpenGL ({}) cannot share memory with CUDA",
                                       reinterpret_cast<const char*>(glGetString(GL_RENDERER))));
    }
    return std::make_unique<InteropUploader>(pages);
}

}  // namespace convscope::app
#else
namespace convscope::app {

std::unique_ptr<Uploader> make_interop_uploader(std::span<const AtlasPage> /*pages*/) {
    throw MachineError("this convscope was built without CUDA");
}

}  // namespace convscope::app
#endif
