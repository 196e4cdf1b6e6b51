#include "engine/io/zip_archive.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>

namespace loupe::io {
namespace {

constexpr std::size_t chunkBytes = 1 << 20;

void add(zip_t* archive, const ZipMember& member) {
    // Every member is dated 1 January 2000, in DOS's format, so that equal members give equal archives.
    constexpr zip_uint16_t fixedDate = (20 << 9) | (1 << 5) | 1;
    constexpr int quickLevel = 4;
    zip_source_t* source = zip_source_buffer(archive, member.bytes.data(), member.bytes.size(), 0);
    const zip_int64_t index =
        source ? zip_file_add(archive, member.name.c_str(), source, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0) {
        zip_source_free(source);
        fail("cannot add {}: {}", member.name, zip_strerror(archive));
    }
    zip_file_set_dostime(archive, index, 0, fixedDate, 0);
    zip_file_set_external_attributes(archive, index, 0, ZIP_OPSYS_UNIX, zip_uint32_t{S_IFREG | 0644} << 16);
    zip_set_file_compression(archive, index, ZIP_CM_DEFLATE, quickLevel);
}

void registerCallbacks(zip_t* archive, const JobControl& control) {
    void* state = const_cast<JobControl*>(&control);
    const auto stopped = [](zip_t*, void* given) -> int {
        return static_cast<const JobControl*>(given)->stop.stop_requested();
    };
    const auto advanced = [](zip_t*, double fraction, void* given) {
        static_cast<const JobControl*>(given)->progress(fraction);
    };
    zip_register_cancel_callback_with_state(archive, stopped, nullptr, state);
    if (control.progress) zip_register_progress_callback_with_state(archive, 0.01, advanced, nullptr, state);
}

} // namespace

std::shared_ptr<zip> openZip(const InputFile& file) {
    const int descriptor = dup(file.descriptor());
    int code = 0;
    if (zip_t* archive = zip_fdopen(descriptor, 0, &code)) return {archive, zip_discard};
    close(descriptor);
    if (code == ZIP_ER_NOZIP) fail("cut short: the archive has no table of contents at its end");
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::string message = zip_error_strerror(&error);
    zip_error_fini(&error);
    fail("damaged archive: {}", message);
}

std::vector<ZipEntry> entriesOf(zip* archive) {
    std::vector<ZipEntry> entries;
    for (zip_int64_t i = 0, count = zip_get_num_entries(archive, 0); i < count; ++i) {
        zip_stat_t status;
        zip_uint8_t system = 0;
        zip_uint32_t attributes = 0;
        if (zip_stat_index(archive, i, 0, &status) != 0 ||
            zip_file_get_external_attributes(archive, i, 0, &system, &attributes) != 0) {
            fail("damaged archive: {}", zip_strerror(archive));
        }
        entries.push_back({status.name, status.index, status.size, status.crc,
                           system == ZIP_OPSYS_UNIX && S_ISLNK(attributes >> 16)});
    }
    return entries;
}

std::string readEntry(zip* archive, const ZipEntry& entry, const std::stop_token& stop) {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive, entry.index, 0),
                                                                  zip_fclose);
    if (!file) fail("cannot unpack it: {}", zip_strerror(archive));
    std::string bytes;
    // The checksum is compared only on reading past the end.
    for (std::string chunk(chunkBytes, '\0');;) {
        throwIfCancelled(stop);
        const zip_int64_t count = zip_fread(file.get(), chunk.data(), chunk.size());
        if (count < 0) fail("damaged archive: {}", zip_file_strerror(file.get()));
        bytes.append(chunk.data(), count);
        if (count == 0 || bytes.size() > entry.bytes) break;
    }
    if (bytes.size() != entry.bytes)
        fail("damaged archive: it does not hold the {} bytes listed", entry.bytes);
    return bytes;
}

std::string zipped(const std::vector<ZipMember>& members, const JobControl& control) {
    const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> memory(
        zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
    std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
        memory ? zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr) : nullptr, zip_discard);
    if (!archive) throw std::bad_alloc();
    zip_source_keep(memory.get()); // The archive frees the source too.
    for (const ZipMember& member : members) add(archive.get(), member);
    registerCallbacks(archive.get(), control);
    if (zip_close(archive.get()) != 0) {
        throwIfCancelled(control.stop);
        fail("cannot make the archive: {}", zip_strerror(archive.get()));
    }
    static_cast<void>(archive.release());

    zip_stat_t status;
    if (zip_source_stat(memory.get(), &status) != 0 || zip_source_open(memory.get()) != 0)
        fail("cannot make the archive");
    std::string bytes(status.size, '\0');
    const zip_int64_t count = zip_source_read(memory.get(), bytes.data(), bytes.size());
    zip_source_close(memory.get());
    if (count != std::ssize(bytes)) fail("cannot make the archive");
    return bytes;
}

} // namespace loupe::io
