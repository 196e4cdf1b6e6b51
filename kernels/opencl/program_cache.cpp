#include "kernels/opencl/program_cache.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

namespace loupe::opencl {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t largestFile = 256 << 20;

/// A driver may crash on a damaged binary, so none reaches it unchecked.
std::string headerFor(const ProgramCache::Key& key, std::string_view binary) {
    const std::hash<std::string_view> hash;
    return fmt::format("{:016x} {:016x} {:016x}\n", hash(key.name), hash(key.version), hash(binary));
}

} // namespace

fs::path ProgramCache::usualFolder() {
    const char* cache = std::getenv("XDG_CACHE_HOME");
    const char* home = std::getenv("HOME");
    if (cache && cache[0] == '/') return fs::path(cache) / "tensorloupe/opencl";
    return home && home[0] == '/' ? fs::path(home) / ".cache/tensorloupe/opencl" : fs::path();
}

fs::path ProgramCache::pathOf(const Key& key) const {
    return folder_ / fmt::format("{:016x}.bin", std::hash<std::string>()(key.name));
}

std::string ProgramCache::load(const Key& key) const {
    std::error_code error;
    const std::uintmax_t size = folder_.empty() ? 0 : fs::file_size(pathOf(key), error);
    const std::size_t headerSize = headerFor(key, {}).size();
    if (error || size <= headerSize || size > largestFile) return {};

    std::string text(size, '\0');
    std::ifstream(pathOf(key), std::ios::binary).read(text.data(), std::ssize(text));
    std::string binary = text.substr(headerSize);
    return text.starts_with(headerFor(key, binary)) ? binary : std::string();
}

void ProgramCache::save(const Key& key, const std::string& binary) const {
    if (folder_.empty() || binary.empty()) return;
    std::error_code error;
    fs::create_directories(folder_, error);
    // The file is renamed into place, so that another process sees all of it or none.
    const fs::path draft = pathOf(key).concat(fmt::format(".{}", gettid()));
    std::ofstream file(draft, std::ios::binary);
    file << headerFor(key, binary) << binary;
    file.close();
    if (file) fs::rename(draft, pathOf(key), error);
    fs::remove(draft, error);
}

} // namespace loupe::opencl
