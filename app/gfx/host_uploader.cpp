#include "app/gfx/uploader.hpp"

namespace convscope::app {
namespace {

class HostUploader final : public Uploader {
public:
    explicit HostUploader(std::span<const AtlasPage> pages) : pages_(pages) {}

    void upload(const Snapshot& snapshot) override {
        for (const AtlasPage& page : pages_) {
            const std::int64_t first = page.first_row * Plan::kArenaRow;
            const float* values = snapshot.execution().data() + first;
            if (snapshot.plan().device == DeviceKind::Cuda) {
                staging_.resize(std::size_t{Plan::kArenaRow} * page.rows);
                snapshot.execution().read(first, staging_);
                values = staging_.data();
            }
            page.fill(values);
        }
    }

private:
    std::span<const AtlasPage> pages_;
    Floats staging_;
};

}  // namespace

void AtlasPage::fill(const float* values) const {
    glBindTexture(GL_TEXTURE_2D, texture.id());
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, Plan::kArenaRow, rows, GL_RED, GL_FLOAT, values);
}

std::unique_ptr<Uploader> make_host_uploader(std::span<const AtlasPage> pages) {
    return std::make_unique<HostUploader>(pages);
}

}  // namespace convscope::app
