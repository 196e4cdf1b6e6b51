#include "engine/export/earlier_results.h"

#include "engine/io/write_guard.h"
#include "kernels/error.h"

namespace loupe {

EarlierResults::~EarlierResults() {
    std::error_code notEmpty;
    remove(folder_, notEmpty);
}

void EarlierResults::setAside(const std::filesystem::path& result) const {
    std::error_code error;
    if (!is_regular_file(result, error)) return;
    try {
        WriteGuard::check(result);
    } catch (const Error&) {
        return; // Its own row will say so.
    }
    create_directory(folder_, error);
    rename(result, folder_ / result.filename(), error);
    if (error) fail("cannot set the earlier {} aside: {}", result.string(), error.message());
}

void EarlierResults::discard(const std::filesystem::path& result) const {
    std::error_code absent;
    remove(folder_ / result.filename(), absent);
}

} // namespace loupe
