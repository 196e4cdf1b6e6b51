#pragma once

#include "engine/io/file_options.h"
#include "engine/io/read_file.h"

// The readers keep their names in loupe::io. The rest of the program reads files through load.h.
namespace loupe::io {

/// The most readings that are offered for one file.
inline constexpr std::size_t mostReadings = 100;

/// Deflate cannot shrink data by more than this.
inline constexpr int deflateRatio = 1032;

/// What every reader works from. Readers leave the file's name out of their errors: loadFile adds it.
class Source {
public:
    Source(const std::filesystem::path& location, const Settings& settings, const LoadControl& control)
        : path(location), options(settings), file(location), control_(control) {}

    /// Starts a part of the work that ends when `until` of the whole is done.
    void beginStage(double until);
    /// Reports progress within the stage, and throws Cancelled when asked to stop.
    void advance(std::uint64_t done, std::uint64_t total);
    /// The same, cheap enough to call for each of millions of rows.
    void advanceSometimes(std::uint64_t done, std::uint64_t total) {
        if (done % 4096 == 0) advance(done, total);
    }

    void finish();

    /// Reads as one stage.
    void read(std::uint64_t offset, void* destination, std::size_t bytes);
    /// The whole file, as the first fifth of the work.
    std::string readAll();

    const std::filesystem::path path;
    FileOptions options;
    const InputFile file;

private:
    const LoadControl& control_;
    double stageStart_ = 0;
    double stageEnd_ = 1;
    double reported_ = 0;
};

/// `"dog"`, shortened and safe to print, for a piece of a file in a message.
std::string excerpt(std::string_view text);
/// "a, b, c and 97 more".
std::string firstFew(const Words& words, std::size_t total);

} // namespace loupe::io
