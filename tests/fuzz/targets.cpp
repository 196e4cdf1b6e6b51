#include "tests/fuzz/targets.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "engine/io/read_file.h"
#include "kernels/error.h"

namespace loupe::fuzz {

namespace fs = std::filesystem;

const std::vector<Target>& targets() {
    static const std::vector<Target> all{
        {"arrays", feedDataFile, arraySeeds}, {"images", feedDataFile, imageSeeds},
        {"text", feedDataFile, textSeeds},    {"experiment", feedExperiment, experimentSeeds},
        {"bundle", feedBundle, bundleSeeds},  {"typed", feedTypedText, typedSeeds},
        {"models", feedModel, modelSeeds},
    };
    return all;
}

void useSmallBudget() {
    setenv("TENSORLOUPE_MEMORY_MIB", "2", 1);
}

const fs::path& scratchFolder() {
    static const struct Folder {
        Folder() {
            std::string name = fs::temp_directory_path() / "tensorloupe-fuzz-XXXXXX";
            require(mkdtemp(name.data()) != nullptr, "there is a temporary folder");
            path = fs::canonical(name);
        }
        ~Folder() { fs::remove_all(path); }
        fs::path path;
    } folder;
    return folder.path;
}

fs::path writeScratch(const std::string& name, std::string_view bytes) {
    fs::path path = scratchFolder() / name;
    fs::remove(path); // Truncating instead would make ext4 flush to disk each time.
    require(std::ofstream(path, std::ios::binary).write(bytes.data(), std::ssize(bytes)).flush().good(),
            "the temporary folder can be written");
    return path;
}

Words filesEndingIn(const char* folder, const Words& endings) {
    Words contents;
    for (const fs::path& path : fs::recursive_directory_iterator(fs::path(SOURCE_DIR) / folder)) {
        const auto fits = [&](const std::string& ending) { return path.native().ends_with(ending); };
        if (std::ranges::any_of(endings, fits)) contents.push_back(readWholeFile(path));
    }
    std::ranges::sort(contents);
    return contents;
}

void require(bool holds, std::string_view promise) {
    if (!holds) throw std::logic_error(fmt::format("it does not hold that {}", promise));
}

} // namespace loupe::fuzz
