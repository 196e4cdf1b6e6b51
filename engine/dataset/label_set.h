#pragma once

#include "engine/dataset/file_pairing.h"
#include "engine/dataset/image_pairing.h"
#include "engine/dataset/scored_box.h"
#include "engine/io/boxes/box_list.h"

namespace loupe {

struct LabelledImage {
    ImageName name;
    bool idIsQuoted = false;
    /// COCO annotations may refer to an image that their list of images lacks.
    bool isUndeclared = false;
    std::optional<ImageSize> size;
    /// The boxes are fractions of the image, and not pixels.
    bool normalised = false;
    std::vector<ScoredBox> boxes;
    /// It is empty, or has an entry for each box.
    std::vector<io::Annotation> annotations;
    /// It says why the image's own file could not be read.
    std::string error;
};

/// Holds the truth or the results for a set of images, as float64, with one numbering of classes.
struct LabelSet {
    std::string format;
    std::vector<LabelledImage> images;
    /// The set came from one file that says nothing of which image it is for.
    bool isAnonymous = false;
    bool hasScores = false;
    bool hasClasses = false;
    ClassNames names;
    /// The file has a list of its classes, as COCO's "categories" are.
    bool declaresClasses = false;
    /// These were read, the list of classes among them.
    std::vector<std::filesystem::path> files;
    Words blankFiles;
    Words notes;

    std::vector<ImageName> imageNames() const;
};

/// Returns the files in a folder that hold its labels, which are those with the commonest ending.
std::vector<std::filesystem::path> labelFilesIn(const std::filesystem::path& folder);

/// Reads a file of boxes, or a folder with a file for each image. `classList` names the classes, and if it is
/// an empty path, one is looked for near the files. One bad file in a folder is its image's error. Throws
/// Error.
LabelSet readLabelSet(const FileInput& source, const std::optional<std::filesystem::path>& classList,
                      const JobControl& control = {});

} // namespace loupe
