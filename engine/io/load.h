#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>

#include "engine/setting.h"
#include "engine/tensor/tensor.h"
#include "engine/words.h"
#include "kernels/error.h"

namespace loupe {

enum class FileKind { Image, Array, Boxes };

/// One way to read a file, and the complete options that choose it.
struct Reading {
    std::string label;
    Settings options;
};

struct LoadedFile {
    FileKind kind = FileKind::Array;
    /// "PNG", "COCO results".
    std::string format;
    /// The image [H,W,C], the array, or the boxes as float32 [N,4] in x1 y1 x2 y2.
    Tensor tensor;

    /// For boxes: float32 [N] and int64 [N].
    Tensor scores;
    Tensor classes;
    /// Whether the file had them, or they were filled in.
    bool hasScores = false;
    bool hasClasses = false;
    std::map<std::int64_t, std::string> classNames;
    /// The coordinates in `tensor` run from 0 to 1, and are scaled to an image for drawing only.
    bool normalised = false;

    /// For an image of palette indices: RGBA for each.
    std::vector<std::array<std::uint8_t, 4>> palette;

    /// How the file was read, each a short phrase, the most telling first: "x1 y1 x2 y2, pixels".
    Words notes;
    /// Other plausible readings of a file that loaded, such as an [N,6] array as boxes.
    std::vector<Reading> alternatives;
};

/// The file reads in several ways. The message names the option that settles it.
class AmbiguousFile : public Error {
public:
    AmbiguousFile(const std::string& message, std::vector<Reading> ways)
        : Error(message), readings(std::move(ways)) {}

    /// Empty when the user has to supply the values, as for raw bytes.
    std::vector<Reading> readings;
};

struct LoadControl {
    std::stop_token stop;
    /// Called on the loading thread with the fraction done.
    std::function<void(double)> progress;
};

/// The options that an input may carry beside "file".
const Words& fileOptionNames();

/// Recognises a file by its content. Throws Error, with the file's name, the place and the cause.
LoadedFile loadFile(const std::filesystem::path& path, const Settings& options,
                    const LoadControl& control = {});

} // namespace loupe
