#include "engine/io/images/image.h"

#include <libexif/exif-data.h>

#include <algorithm>

#include "kernels/scalar.h"

namespace loupe::io {
namespace {

void turnUpright(StoredImage& image, Source& source) {
    const int code = image.orientation;
    const bool transpose = code >= 5;
    const bool flipX = code == 2 || code == 3 || code == 7 || code == 8;
    const bool flipY = code == 3 || code == 4 || code == 6 || code == 7;
    const Index height = transpose ? image.width : image.height;
    const Index width = transpose ? image.height : image.width;
    const std::size_t bytes = image.pixelBytes();
    const Buffer upright = Buffer::allocate(image.pixels.bytes());

    // Narrow bands keep the rows that a transpose reads in the cache.
    constexpr Index band = 64;
    for (Index left = 0; left < width; left += band) {
        source.advance(1, 1);
        for (Index y = 0; y < height; ++y) {
            for (Index x = left; x < std::min(width, left + band); ++x) {
                Index fromX = transpose ? y : x;
                Index fromY = transpose ? x : y;
                if (flipX) fromX = image.width - 1 - fromX;
                if (flipY) fromY = image.height - 1 - fromY;
                std::memcpy(upright.as<char>() + (y * width + x) * bytes, image.row(fromY) + fromX * bytes,
                            bytes);
            }
        }
    }
    image.pixels = upright;
    image.height = height;
    image.width = width;
}

void expandPalette(StoredImage& image) {
    const bool translucent =
        std::ranges::any_of(image.palette, [](const auto& colour) { return colour[3] != 255; });
    if (image.channels != 1) fail("a palette image of {} channels cannot be expanded", image.channels);
    const Index channels = translucent ? 4 : 3;
    const Buffer colours = allocateFor(DType::UInt8, {image.height, image.width, channels});
    for (Index i = 0; i < image.height * image.width; ++i) {
        const std::uint64_t entry = loadBits(image.pixels.data(), i, sizeOf(image.dtype));
        if (entry >= image.palette.size()) {
            fail("row {} uses colour {} of a palette of {}", i / image.width, entry, image.palette.size());
        }
        std::memcpy(colours.as<char>() + i * channels, image.palette[entry].data(), channels);
    }
    image.pixels = colours;
    image.dtype = DType::UInt8;
    image.channels = channels;
    image.palette.clear();
}

} // namespace

StoredImage::StoredImage(std::string formatName, DType sampleType, Index rows, Index columns, Index samples)
    : format(std::move(formatName)), dtype(sampleType), height(rows), width(columns), channels(samples) {
    if (height <= 0 || width <= 0 || channels <= 0) {
        fail("the {} header gives an empty image, {}", format, shapeText({height, width, channels}));
    }
    pixels = allocateFor(dtype, {height, width, channels});
}

int exifOrientation(std::string_view exif) {
    constexpr std::string_view prefix("Exif\0\0", 6);
    const std::string block = std::string(exif.starts_with(prefix) ? "" : prefix).append(exif);
    const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
        exif_data_new_from_data(reinterpret_cast<const unsigned char*>(block.data()), block.size()),
        exif_data_unref);
    const ExifEntry* entry =
        data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
    if (!entry || entry->size < 2) return 1;
    const ExifByteOrder order = exif_data_get_byte_order(data.get());
    const bool wide = entry->format == EXIF_FORMAT_LONG && entry->size >= 4;
    return wide ? static_cast<int>(exif_get_long(entry->data, order)) : exif_get_short(entry->data, order);
}

void requirePixelBytes(Index width, Index height, double needed, std::uint64_t available) {
    if (needed <= static_cast<double>(available)) return;
    fail("cut short: the header promises {}×{} pixels, more than its {} can hold", width, height,
         counted(static_cast<Index>(available), "byte"));
}

std::uint32_t packedSample(const std::uint8_t* row, Index index, int bits) {
    if (bits == 8) return row[index];
    std::uint32_t value = 0;
    for (Index bit = index * bits; bit < (index + 1) * bits; ++bit) {
        value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
    }
    return value;
}

Index choosePage(Index pages, Source& source) {
    if (source.options.is("page", "all")) fail("only a TIFF's pages can be read all at once");
    const Index page = source.options.count("page").value_or(0);
    if (page >= pages) fail("\"page\" is {}, but it has {}, counted from 0", page, counted(pages, "page"));
    return page;
}

void offerPages(StoredImage& image, Index page, Index pages, const Source& source) {
    if (pages > 1)
        image.notes.insert(image.notes.begin(), fmt::format("page {} of 0 to {}", page, pages - 1));
    for (Index i = 0; i < std::min<Index>(pages, mostReadings); ++i) {
        if (i != page)
            image.alternatives.push_back(source.options.reading(fmt::format("Page {}", i), {{"page", i}}));
    }
}

LoadedFile finishImage(StoredImage image, Source& source) {
    const bool upright = source.options.flag("exif").value_or(true);
    if (image.orientation >= 2 && image.orientation <= 8) {
        if (upright) turnUpright(image, source);
        image.notes.push_back(
            fmt::format("EXIF orientation {} {}", image.orientation, upright ? "applied" : "ignored"));
        image.alternatives.push_back(
            source.options.reading(upright ? "As stored, ignoring EXIF" : "Upright", {{"exif", !upright}}));
    }

    const bool expand = source.options.flag("expand_palette").value_or(false);
    if (!image.palette.empty()) {
        const std::string colours = counted(std::ssize(image.palette), "colour");
        if (expand) expandPalette(image);
        image.notes.push_back((expand ? "expanded from a palette of " : "indices into a palette of ") +
                              colours);
        image.alternatives.push_back(source.options.reading(expand ? "Palette indices" : "Palette colours",
                                                            {{"expand_palette", !expand}}));
    }

    return {.kind = FileKind::Image,
            .format = std::move(image.format),
            .tensor = Tensor(image.dtype, {image.height, image.width, image.channels}, image.pixels),
            .palette = std::move(image.palette),
            .notes = std::move(image.notes),
            .alternatives = std::move(image.alternatives)};
}

} // namespace loupe::io
