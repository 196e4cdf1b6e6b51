#pragma once

#include "engine/evaluation/photos.h"
#include "engine/export/batch.h"
#include "engine/runtime/file_cache.h"

namespace loupe::evaluation {

/// Returns what is scored unless the user says: the last step that lists detections, or else the last that
/// keeps boxes, or else a file that holds the boxes of many images.
std::optional<Reference> detectorResultOf(const Experiment& experiment);
/// Returns the input that holds the photo, or null.
const Input* photoInputOf(const Experiment& experiment);

/// Knows what each input of an experiment is for each image of the truth. A file that covers many images is
/// parsed once. Any thread may use it.
class ImageInputs {
public:
    /// `each` has folders for inputs other than the photo. Throws Error and Cancelled.
    ImageInputs(const Experiment& experiment, const Reference& result, const std::vector<BatchFolder>& each,
                std::shared_ptr<const Truth> truth, PairedFiles photos, const std::stop_token& stop);

    /// Returns text that changes if an experiment would need other ImageInputs. It looks at the disk.
    static std::string keyOf(const Experiment& experiment);

    const PairedFiles& photos() const { return photos_; }
    const Remarks& remarks() const { return remarks_; }
    bool isSharedFile(std::string_view input) const { return boxes_.contains(input); }
    bool varies(std::string_view input) const {
        return input == photoInput_ || boxes_.contains(input) || files_.contains(input);
    }

    /// Points the inputs at one image's files. Boxes that it lacks are marked as absent, and a photo is left
    /// as it was.
    void turnTo(std::size_t image, Experiment& experiment) const;
    /// Does the same for a run, and puts its boxes from a shared file in the cache. Throws Error for a
    /// missing file.
    void prepare(std::size_t image, Experiment& experiment, FileCache& cache) const;
    /// Returns the image that the experiment's inputs are of, if any.
    std::optional<std::size_t> imageIn(const Experiment& experiment) const;

private:
    struct SharedFile {
        std::shared_ptr<const io::ParsedBoxes> parsed;
        std::vector<std::optional<std::size_t>> places;
    };
    struct OwnFiles {
        PairedFiles paired;
        bool holdBoxes = false;
    };

    void addBoxInput(const Input& input, const std::filesystem::path& given, const std::stop_token& stop);

    const std::shared_ptr<const Truth> truth_;
    const PairedFiles photos_;
    std::string photoInput_;
    std::map<std::string, SharedFile, std::less<>> boxes_;
    std::map<std::string, OwnFiles, std::less<>> files_;
    Remarks remarks_;
};

} // namespace loupe::evaluation
