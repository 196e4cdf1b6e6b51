#pragma once

#include "engine/io/progress.h"
#include "engine/io/read_file.h"

struct zip;

// Errors give the cause, and leave the archive's name to the caller.
namespace loupe::io {

std::shared_ptr<zip> openZip(const InputFile& file);

struct ZipEntry {
    /// The name is as stored, so it is not safe to use as a path.
    std::string name;
    std::uint64_t index = 0;
    /// This is only what the archive claims.
    std::uint64_t bytes = 0;
    std::uint32_t checksum = 0;
    bool isLink = false;
};

std::vector<ZipEntry> entriesOf(zip* archive);

/// Reads no more than the entry claims, and throws Error if that is not what it holds.
std::string readEntry(zip* archive, const ZipEntry& entry, const std::stop_token& stop);

struct ZipMember {
    std::string name;
    std::string bytes;
};

/// Returns the bytes of an archive, which are the same whenever the members are.
std::string zipped(const std::vector<ZipMember>& members, const JobControl& control);

} // namespace loupe::io
