#pragma once

#include <array>
#include <cmath>
#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>

#include "engine/io/turned_box.h"
#include "engine/setting.h"
#include "engine/tensor/tensor.h"
#include "engine/words.h"
#include "kernels/error.h"

namespace loupe {

struct ModelGraph;

enum class FileKind { Image, Array, Boxes, Model };

/// A number stands for any within `absolute + relative × |number|`.
struct Precision {
    double absolute = 0;
    double relative = 0;

    double at(double number) const { return absolute + relative * std::abs(number); }
    bool isExact() const { return absolute == 0 && relative == 0; }
};

/// A reading is one way to read a file, with the complete options that choose it.
struct Reading {
    std::string label;
    Settings options;
};

struct LoadedFile {
    FileKind kind = FileKind::Array;
    /// This names the format for the user, such as "PNG" or "COCO results".
    std::string format;
    /// This is the image [H,W,C], the array, or the boxes as float32 [N,4] in x1 y1 x2 y2.
    Tensor tensor;
    /// A model has this, and an empty tensor.
    std::shared_ptr<const ModelGraph> model;

    /// Only boxes have scores (float32 [N]) and classes (int64 [N]).
    Tensor scores;
    Tensor classes;
    /// These are false where the file had none and defaults were filled in.
    bool hasScores = false;
    bool hasClasses = false;
    std::map<std::int64_t, std::string> classNames;
    /// The coordinates in `tensor` run from 0 to 1, and are scaled to an image for drawing only.
    bool normalised = false;
    /// Boxes that were read out of one array have its lowest and highest value here.
    std::optional<std::pair<double, double>> rangeOfArray;
    /// A print from a terminal shows only so many digits, and boxes out of a narrow float have only so many.
    Precision printed;

    /// An image of palette indices has an RGBA colour here for each index.
    std::vector<std::array<std::uint8_t, 4>> palette;

    /// These short phrases say how the file was read, the most telling first: "x1 y1 x2 y2, pixels".
    Words notes;
    /// The file could plausibly be read in these ways too, as an [N,6] array could be read as boxes.
    std::vector<Reading> alternatives;

    /// Turned boxes have an outline each, and `tensor` has the upright boxes around those.
    std::vector<Outline> outlines;
    /// They are also float32 [N,5] rows of TurnedBox, unless they are normalised, which skews them.
    std::optional<Tensor> turned;
};

/// The file can be read in several ways. The message names the option that settles it.
class AmbiguousFile : public Error {
public:
    AmbiguousFile(const std::string& message, std::vector<Reading> ways)
        : Error(message), readings(std::move(ways)) {}

    /// This is empty when the user has to supply the values, as for raw bytes.
    std::vector<Reading> readings;
};

/// The file is valid, but has no boxes under the image that was asked for.
class AbsentImage : public Error {
public:
    using Error::Error;
};

struct JobControl {
    std::stop_token stop;
    /// This is called on the loading thread with the fraction done.
    std::function<void(double)> progress;
};

/// Returns the options that an input may carry beside "file".
const Words& fileOptionNames();

} // namespace loupe
