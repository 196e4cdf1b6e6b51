#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/boxes/placement.h"
#include "engine/runtime/run_result.h"

// A frame says what the coordinates of some boxes mean, and which image the boxes lie on.
namespace loupe {

/// The order is width, height.
using ImageSize = std::array<double, 2>;

/// Coordinates up to this are taken as fractions of an image, since boxes may spill over its edge.
inline constexpr double largestFraction = 1.5;

/// Returns whether no finite coordinate is too large to be a fraction of an image.
bool looksNormalised(const Corners& corners);

struct BoxFrame {
    /// The coordinates are fractions of the picture that the detector saw, and not pixels.
    bool normalised = false;
    /// This is how the image was fitted into that picture.
    Letterbox letterbox;
    /// Boxes that came from a fitted photo have this in its place.
    std::optional<PhotoPlacement> placement;
    /// This names the input that holds the image.
    std::optional<std::string> image;
    /// The size comes from that image, or else from the option `size` of the boxes' file.
    std::optional<ImageSize> imageSize;
    /// The image is an image file, and every other has its size, so a wrong choice would change nothing.
    bool sizeIsCertain = false;

    bool isLetterboxed() const { return letterbox.gain != 1 || letterbox.padX != 0 || letterbox.padY != 0; }
    /// Returns the corners in the image's pixels. Fractions stay as they are if the size is not known.
    Corners toPixels(Corners corners) const;
    Outline outlineInPixels(const Outline& outline) const;
};

/// Returns the size of a file that holds an image, and nothing for any other.
std::optional<ImageSize> imageSizeOf(const LoadedFile& file);

/// Returns the input that the boxes of `boxInput` lie on: a picture in their own archive, or the last image
/// before it, or else the first. With no image file, an array that looks like a picture will do. `boxInput`
/// may name nothing.
const Input* imageFor(const Experiment& experiment, const RunResult& result, std::string_view boxInput);

/// Returns the file of boxes that a tensor is an output of, through any steps that pass values through.
const LoadedFile* boxFileBehind(const Experiment& experiment, const RunResult& result, Reference tensor,
                                std::string_view output);

/// Returns the step that fitted the photo which a step's result comes from, or null.
const Step* fitBehind(const Experiment& experiment, const std::string& name);

/// Returns the frame of the boxes at `reference`. Unless their file says whether they are normalised,
/// `lookNormalised` decides.
BoxFrame frameOf(const Experiment& experiment, const RunResult& result, const Reference& reference,
                 bool lookNormalised);

} // namespace loupe
