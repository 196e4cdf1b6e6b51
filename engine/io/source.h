#pragma once

#include <memory>

#include "engine/io/file_options.h"
#include "engine/io/read_file.h"

// The readers keep their names in loupe::io. The rest of the program reads files with loadFile.
namespace loupe::io {

/// No more than this many arrays, images or pages of one file are offered as readings.
inline constexpr std::size_t mostReadings = 100;

/// Deflate cannot shrink data by more than this factor.
inline constexpr int deflateRatio = 1032;

class ParsedBoxes;

/// Every reader works from a Source. Readers leave the file's name out of their errors: loadFile adds it.
class Source {
public:
    Source(const std::filesystem::path& location, const Settings& settings, const JobControl& control)
        : path(location), options(settings), file(location), control_(control) {}

    /// Starts a part of the work that ends when `until` of the whole is done.
    void beginStage(double until);
    /// Reports progress within the stage, and throws Cancelled when asked to stop.
    void advance(std::uint64_t done, std::uint64_t total);
    /// Advances only now and then, so it is cheap enough to call for each of millions of rows.
    void advanceSometimes(std::uint64_t done, std::uint64_t total) {
        if (done % 4096 == 0) advance(done, total);
    }

    void finish();

    /// Reads in pieces, and reports them as the progress of the current stage.
    void read(std::uint64_t offset, void* destination, std::size_t bytes);
    /// Reads the whole file, which counts as the first fifth of the work.
    std::string readAll();

    const std::filesystem::path path;
    FileOptions options;
    const InputFile file;
    /// A reader of boxes leaves those of every image here, so that another can be picked without parsing
    /// again.
    std::shared_ptr<const ParsedBoxes> parsedBoxes;
    /// It then picks none.
    bool wantsEveryImage = false;

private:
    const JobControl& control_;
    double stageStart_ = 0;
    double stageEnd_ = 1;
    double reported_ = 0;
};

/// Returns a piece of a file for a message: quoted, shortened and safe to print.
std::string excerpt(std::string_view text);
/// Returns a list for a message, such as `"a", "b", "c" and 97 more`.
std::string firstFew(const Words& words, std::size_t total);

} // namespace loupe::io
