#include <zip.h>

#include "engine/io/arrays/arrays.h"
#include "engine/io/zip_archive.h"

namespace loupe::io {
namespace {

LoadedFile readMember(zip_t* zip, zip_uint64_t index, Source& source) {
    zip_stat_t status;
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(zip_fopen_index(zip, index, 0),
                                                                    zip_fclose);
    if (!member || zip_stat_index(zip, index, 0, &status) != 0)
        fail("damaged archive: {}", zip_strerror(zip));
    const bool bounded = status.comp_method == ZIP_CM_STORE || status.comp_method == ZIP_CM_DEFLATE;
    const std::uint64_t ratio = status.comp_method == ZIP_CM_STORE ? 1 : deflateRatio;
    if (status.comp_size > source.file.size() || (bounded && status.size / ratio > status.comp_size)) {
        fail("the archive promises {} bytes, more than it can hold", status.size);
    }

    const auto readSome = [&](void* destination, std::size_t bytes) {
        const zip_int64_t count = zip_fread(member.get(), destination, bytes);
        if (count < 0) fail("damaged archive: {}", zip_file_strerror(member.get()));
        return static_cast<std::size_t>(count);
    };
    ByteStream stream{[&](void* destination, std::size_t bytes) {
                          if (readSome(destination, bytes) != bytes) fail("cut short within the archive");
                      },
                      status.size};
    LoadedFile loaded = readNpy(stream, source);
    // The checksum is compared only on reading past the end.
    char extra = 0;
    if (readSome(&extra, 1) != 0) fail("it has more bytes than its header promises");
    return loaded;
}

} // namespace

Archive openNpz(Source& source) {
    const std::shared_ptr<zip_t> zip = openZip(source.file);
    Archive archive{.format = "NumPy archive"};
    std::vector<zip_uint64_t> members;
    for (zip_int64_t i = 0, count = zip_get_num_entries(zip.get(), 0); i < count; ++i) {
        const char* stored = zip_get_name(zip.get(), i, 0);
        const std::string_view name = stored ? stored : "";
        if (name.ends_with("data.pkl")) fail("it is a PyTorch file, {}", pickleAdvice);
        if (name.ends_with(".loupe.json")) fail("it is the bundle of an experiment, not an input for one");
        if (name == "xl/workbook.xml") fail("it is an Excel workbook; save the sheet as CSV");
        if (!name.ends_with(".npy") || name.starts_with("__MACOSX/")) continue;
        archive.keys.emplace_back(name.substr(0, name.size() - 4));
        members.push_back(i);
    }
    archive.read = [zip, members, &source](std::size_t i) {
        return readMember(zip.get(), members[i], source);
    };
    return archive;
}

} // namespace loupe::io
