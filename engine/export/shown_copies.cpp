#include "engine/export/shown_copies.h"

#include "engine/edit/shown_files.h"
#include "engine/export/viewed_files.h"
#include "engine/io/read_file.h"
#include "engine/io/write_file.h"

namespace loupe {

Experiment withShownFilesKept(Experiment experiment, const std::filesystem::path& savedAs) {
    const std::filesystem::path inbox = inboxFolder(),
                                folder = savedAs.parent_path() / (savedAs.stem().stem().string() + "-shown");
    std::map<std::filesystem::path, std::filesystem::path> copies;
    const PathChange keep = [&](const std::filesystem::path& file) {
        std::error_code seenOnWriting;
        if (file.parent_path() != inbox || !std::filesystem::exists(file, seenOnWriting)) return file;
        if (copies.contains(file)) return copies.at(file);
        // A copy from an earlier save may still be read by another input, so none is replaced.
        const std::string bytes = readWholeFile(file);
        const std::filesystem::path copy =
            folder / fmt::format("{:08x}", std::hash<std::string>{}(bytes) >> 32) / file.filename();
        std::filesystem::create_directories(copy.parent_path(), seenOnWriting);
        writeFileAtomically(copy, {bytes});
        return copies[file] = copy;
    };
    for (Input& input : experiment.inputs) input.source.file = keep(input.source.file);
    if (!experiment.unreadablePins) changeViewedPaths(experiment, keep);
    return experiment;
}

} // namespace loupe
