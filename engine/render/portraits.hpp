// Small pictures of what channels respond to, made a few at a time.
#pragma once

#include <map>

#include "engine/explain/channels/patch_scan.hpp"
#include "engine/explain/channels/synthesis.hpp"

namespace convscope {

using LayerChannel = std::pair<TensorId, int>;

/// Each picture is null until it has come.
struct Portrait {
    std::shared_ptr<const Image>
        patches;  ///< The top four. With no samples if it fires on no photo.
    std::shared_ptr<const Image> preview;  ///< A quick synthesis, so far.
    bool is_preview_done = false;
};

struct PortraitWishes {
    std::vector<LayerChannel> channels;  ///< The most urgent first.
    bool patches = true;
    bool previews = true;

    bool operator==(const PortraitWishes&) const = default;
};

/// Both the scan and the previews are cached on disk, unless there are ablations.
class PortraitMaker {
public:
    /// `photos` are as for a PatchScan. The context must outlive this.
    PortraitMaker(ExplainContext& context, std::vector<Path> photos,
                  std::vector<Ablation> ablations);

    /// Does one slice. Returns whether there is more to do for these wishes.
    bool advance(const PortraitWishes& wishes);
    const std::map<LayerChannel, Portrait>& portraits() const { return portraits_; }
    /// What it is doing, as "Scanning photo 64 of 500".
    const std::string& activity() const { return activity_; }
    /// The photos that the patches are from.
    int photo_count() const {
        return scan_ ? scan_->scanned() - static_cast<int>(scan_->skipped().size()) : 0;
    }

private:
    bool add_patches(const PortraitWishes& wishes);
    const Image& photo(int number);
    Image patches_of(const LayerChannel& channel);
    bool add_previews(const PortraitWishes& wishes);
    Path preview_file(const LayerChannel& channel) const;
    bool load_preview(const LayerChannel& channel);
    void take_previews(bool are_done);

    ExplainContext& context_;
    std::vector<Path> photos_;
    std::vector<Ablation> ablations_;
    Path cache_;  ///< Empty if there is none.
    std::optional<PatchScan> scan_;
    std::map<int, Image> decoded_;
    std::optional<Synthesis> synthesis_;
    std::vector<LayerChannel> synthesised_;  ///< One for each of its canvases.
    std::map<LayerChannel, Portrait> portraits_;
    std::string activity_;
};

}  // namespace convscope
