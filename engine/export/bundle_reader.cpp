#include <algorithm>

#include "engine/export/bundle.h"
#include "engine/export/file_names.h"
#include "engine/export/viewed_files.h"
#include "engine/graph/experiment_file.h"
#include "engine/io/source.h"
#include "engine/io/text/cells.h"
#include "engine/io/unpacked_folders.h"
#include "engine/io/write_file.h"
#include "engine/io/zip_archive.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;
using io::excerpt;
using io::ZipEntry;

/// Masks and gradients shrink a thousandfold, so only the large and unlikely together are refused.
constexpr std::uint64_t alwaysAllowedBytes = std::uint64_t{512} << 20;
constexpr std::uint64_t likelyRatio = 100;

bool isExperiment(const ZipEntry& entry) {
    return entry.name.ends_with(".loupe.json") && !entry.name.starts_with("__MACOSX/");
}

void checkStaysInside(const ZipEntry& entry) {
    const std::string& name = entry.name;
    const bool absolute = name.find_first_of("/\\") == 0 || (name.size() > 1 && name[1] == ':');
    if (absolute || std::ranges::count(split(name, "/\\"), "..") > 0)
        fail("its entry {} leads outside the bundle's folder, so nothing was unpacked", excerpt(name));
    if (entry.isLink) fail("its entry {} is a symbolic link, so nothing was unpacked", excerpt(name));
}

/// Returns the one nearest the top: zipping a folder by hand adds a level.
const ZipEntry& experimentAmong(const std::vector<ZipEntry>& entries) {
    std::multimap<std::ptrdiff_t, const ZipEntry*> byDepth;
    for (const ZipEntry& entry : entries) {
        if (isExperiment(entry)) byDepth.emplace(std::ranges::count(entry.name, '/'), &entry);
    }
    if (byDepth.empty()) {
        fail(
            "this is not an experiment, nor an archive with a .loupe.json file in it; "
            "'tensorloupe new' starts one from data files");
    }
    if (const std::size_t count = byDepth.count(byDepth.begin()->first); count > 1)
        fail("it holds {} experiments; unzip it and name one", count);
    return *byDepth.begin()->second;
}

/// The name is the same for the same contents, so that opening a bundle again takes no more room.
std::string folderNameFor(const std::vector<ZipEntry>& entries) {
    std::string listing;
    for (const ZipEntry& entry : entries)
        listing += fmt::format("{} {} {}\n", entry.name, entry.bytes, entry.checksum);
    return fmt::format("{:016x}", std::hash<std::string>()(listing));
}

void unpack(const fs::path& path, const std::string& bytes, const std::stop_token& stop) {
    std::error_code error;
    if (fs::file_size(path, error) == bytes.size() && readWholeFile(path) == bytes) return;
    fs::create_directories(path.parent_path(), error);
    writeFileAtomically(path, {bytes}, stop);
}

Experiment open(const fs::path& path, const std::stop_token& stop) {
    const InputFile file(path);
    const auto archive = io::openZip(file);
    const std::vector<ZipEntry> entries = io::entriesOf(archive.get());
    std::ranges::for_each(entries, checkStaysInside);
    const ZipEntry& main = experimentAmong(entries);

    const std::uint64_t limit =
        std::min<std::uint64_t>(memoryBudget(), std::max(alwaysAllowedBytes, likelyRatio * file.size()));
    std::uint64_t room = limit;
    const auto reserve = [&](const ZipEntry& entry) {
        if (entry.bytes > room) {
            fail(
                "it would unpack to over {} MiB, the limit for a bundle of its size; "
                "if you trust it, unzip it and open the experiment",
                grouped(Index(limit >> 20)));
        }
        room -= entry.bytes;
    };
    reserve(main);

    const fs::path folder = takeUnpackedFolder(folderNameFor(entries));
    const fs::path base = (folder / main.name).parent_path();
    Experiment experiment =
        within(main.name, [&] { return parseExperiment(io::readEntry(archive.get(), main, stop), base); });

    std::map<fs::path, const ZipEntry*> held, needed;
    for (const ZipEntry& entry : entries) {
        if (!entry.name.ends_with('/')) held[(folder / entry.name).lexically_normal()] = &entry;
    }
    const auto need = [&](const Source& source) {
        if (source.literal || needed.contains(source.file)) return;
        const auto found = held.find(source.file);
        if (found == held.end()) {
            const fs::path inside = source.file.lexically_relative(folder);
            const bool outside = inside.empty() || *inside.begin() == "..";
            fail("its experiment reads {}, which is {}",
                 excerpt((outside ? source.file.filename() : inside).string()),
                 outside ? "outside the bundle" : "not in the bundle");
        }
        reserve(*found->second);
        needed.insert(*found);
    };
    for (const Input& input : experiment.inputs) need(input.source);
    for (const Expectation& expectation : experiment.expectations) need(expectation.answer);
    // A view whose file is not in the bundle fails by itself, and never reads one from outside.
    changeViewedPaths(experiment, [&](const fs::path& written) {
        fs::path viewed = (base / written).lexically_normal();
        if (!held.contains(viewed)) return folder / "missing" / safeFileName(viewed.filename().string());
        need({viewed});
        return viewed;
    });
    for (const auto& member : needed) {
        within(excerpt(member.second->name),
               [&] { unpack(member.first, io::readEntry(archive.get(), *member.second, stop), stop); });
    }
    return experiment;
}

} // namespace

bool isZipFile(const fs::path& path) {
    try {
        const std::string head = InputFile(path).head(4);
        return head == "PK\3\4" || head == "PK\5\6";
    } catch (const Error&) {
        return false;
    }
}

bool isBundle(const fs::path& path) {
    try {
        return isZipFile(path) &&
               std::ranges::any_of(io::entriesOf(io::openZip(InputFile(path)).get()), isExperiment);
    } catch (const Error&) {
        return false;
    }
}

Experiment openBundle(const fs::path& path, const std::stop_token& stop) {
    return within(path.string(), [&] { return open(path, stop); });
}

} // namespace loupe
