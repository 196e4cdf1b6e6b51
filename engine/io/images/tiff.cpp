#include <tiffio.h>
#include <unistd.h>

#include <algorithm>

#include "engine/io/images/image.h"
#include "engine/io/text/cells.h"
#include "kernels/scalar.h"

namespace loupe::io {
namespace {

constexpr std::uint32_t gdalNoDataTag = 42113;

class TiffFile {
public:
    explicit TiffFile(const InputFile& file) {
        const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                       TIFFOpenOptionsFree);
        TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keepMessage, &error_);
        TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keepMessage, &warning_);
        TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), static_cast<tmsize_t>(memoryBudget()));
        const int descriptor = dup(file.descriptor());
        // "m" turns memory mapping off.
        handle = TIFFFdOpenExt(descriptor, "TIFF", "rm", options.get());
        if (!handle) close(descriptor);
        require(handle != nullptr);
    }
    TiffFile(const TiffFile&) = delete;
    TiffFile& operator=(const TiffFile&) = delete;
    ~TiffFile() { TIFFClose(handle); }

    template <class T>
    T tag(std::uint32_t id, T fallback = 0) const {
        TIFFGetFieldDefaulted(handle, id, &fallback);
        return fallback;
    }

    /// Returns a tag of text, which libtiff may not know by name.
    std::string_view text(std::uint32_t id) const {
        const TIFFField* field = TIFFFindField(handle, id, TIFF_ASCII);
        const char* value = nullptr;
        std::uint32_t length = 0;
        if (field && TIFFFieldPassCount(field) == 0) TIFFGetField(handle, id, &value);
        if (!field || TIFFFieldPassCount(field) == 0) return value ? value : "";
        if (TIFFFieldReadCount(field) == TIFF_VARIABLE2) TIFFGetField(handle, id, &length, &value);
        return value ? std::string_view(value, strnlen(value, length)) : "";
    }

    Index pieceCount() const {
        return TIFFIsTiled(handle) ? TIFFNumberOfTiles(handle) : TIFFNumberOfStrips(handle);
    }
    /// A sparse file leaves out the tiles or strips that hold no data.
    bool lacksPiece(std::uint32_t piece) const {
        int failed = 0;
        return TIFFGetStrileByteCountWithErr(handle, piece, &failed) == 0 && failed == 0 &&
               TIFFGetStrileOffset(handle, piece) == 0;
    }

    void require(bool worked) const {
        if (!worked) fail("damaged or cut-short TIFF: {}", error_.empty() ? warning_ : error_);
    }

    /// The JPEG and fax codecs only warn when they make pixels up.
    template <class Read>
    void decode(Read read) {
        error_ = warning_ = "";
        require(read() >= 0 && error_.empty() && warning_.find("Premature") == std::string::npos &&
                warning_.find("Corrupt") == std::string::npos);
    }

    TIFF* handle = nullptr;

private:
    static int keepMessage(TIFF*, void* destination, const char*, const char* format, va_list arguments) {
        char message[300];
        std::vsnprintf(message, sizeof message, format, arguments);
        *static_cast<std::string*>(destination) = message;
        return 1;
    }

    std::string error_;
    std::string warning_;
};

DType dtypeOf(int sampleFormat, int bits) {
    DTypeKind kind = DTypeKind::Unsigned;
    if (sampleFormat == SAMPLEFORMAT_INT) kind = DTypeKind::Signed;
    if (sampleFormat == SAMPLEFORMAT_IEEEFP) kind = DTypeKind::Float;
    if (sampleFormat == SAMPLEFORMAT_COMPLEXIEEEFP) kind = DTypeKind::Complex;
    const int width = kind == DTypeKind::Unsigned && bits < 16 ? (bits + 7) / 8 * 8 : bits;
    for (const DTypeInfo& info : allDTypes) {
        const bool known =
            sampleFormat != SAMPLEFORMAT_COMPLEXINT && !(kind == DTypeKind::Float && bits == 8);
        if (known && info.kind == kind && info.bytes * 8 == width) return info.dtype;
    }
    fail("a TIFF with {}-bit samples of format {} is not supported", bits, sampleFormat);
}

/// Returns how many tiles or strips the file leaves out.
Index requireStoredBytes(const TiffFile& tiff, Index width, Index height, double bytes,
                         std::uint64_t fileSize) {
    // Each piece has an entry of at least two bytes in the file, even if it is left out.
    const Index pieces = tiff.pieceCount();
    requirePixelBytes(width, height, 2 * static_cast<double>(pieces), fileSize);
    Index missing = 0;
    for (std::uint32_t i = 0; i < pieces; ++i) {
        missing += tiff.lacksPiece(i) ? 1 : 0;
        requirePixelBytes(
            width, height,
            double(TIFFGetStrileOffset(tiff.handle, i)) + double(TIFFGetStrileByteCount(tiff.handle, i)),
            fileSize);
    }
    const auto compression = tiff.tag<std::uint16_t>(TIFFTAG_COMPRESSION);
    const bool bounded = compression == COMPRESSION_LZW || compression == COMPRESSION_PACKBITS ||
                         compression == COMPRESSION_DEFLATE || compression == COMPRESSION_ADOBE_DEFLATE;
    if (missing == 0 && (compression == COMPRESSION_NONE || bounded))
        requirePixelBytes(width, height, bounded ? bytes / 4096 : bytes, fileSize);
    return missing;
}

/// Returns how many images lie one after another behind the one directory, as in ImageJ's large stacks.
Index imagesInOneDirectory(const TiffFile& tiff) {
    const std::string_view description = tiff.text(TIFFTAG_IMAGEDESCRIPTION);
    if (!description.starts_with("ImageJ=") ||
        tiff.tag<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE || TIFFIsTiled(tiff.handle) ||
        tiff.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) % 8 != 0)
        return 1;
    for (const std::string_view line : split(description, "\n")) {
        if (line.starts_with("images="))
            return std::clamp<Index>(integerIn(line.substr(line.find('=') + 1)).value_or(1), 1, maxElements);
    }
    return 1;
}

void readFollowingImage(const TiffFile& tiff, const StoredImage& image, Index place, Source& source) {
    const std::size_t bytes = image.pixels.bytes();
    const double start = double(TIFFGetStrileOffset(tiff.handle, 0)) + double(place) * double(bytes);
    requirePixelBytes(image.width, image.height, start + double(bytes), source.file.size());
    source.read(static_cast<std::uint64_t>(start), image.pixels.data(), bytes);
    for (std::size_t at = 0, each = sizeOf(partOf(image.dtype)); at < bytes && TIFFIsByteSwapped(tiff.handle);
         at += each)
        std::reverse(image.row(0) + at, image.row(0) + at + each);
}

/// Reads tile by tile, taking a row of a striped image as one tile.
void readPixels(TiffFile& tiff, const StoredImage& image, int bits, Source& source) {
    const bool tiled = TIFFIsTiled(tiff.handle);
    const Index tileWidth = tiled ? tiff.tag<std::uint32_t>(TIFFTAG_TILEWIDTH) : image.width;
    const Index tileHeight = tiled ? tiff.tag<std::uint32_t>(TIFFTAG_TILELENGTH) : 1;
    const Index planes =
        tiff.tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? image.channels : 1;
    const Index samples = image.channels / planes;
    const Index rowBytes = tiled ? TIFFTileRowSize(tiff.handle) : TIFFScanlineSize(tiff.handle);
    checkedBytes(image.dtype, {tileHeight, tileWidth, samples});
    if (tileWidth == 0 || tileHeight == 0 || rowBytes != divideUp(tileWidth * samples * bits, 8)) {
        fail("a TIFF with subsampled colour is supported only with JPEG compression");
    }

    const Buffer tile = Buffer::allocate(rowBytes * tileHeight);
    const int bytes = sizeOf(image.dtype);
    const auto copyRow = [&](const std::uint8_t* from, std::uint8_t* to, Index count) {
        if (planes == 1 && bits % 8 == 0) return void(std::memcpy(to, from, count * bytes));
        for (Index i = 0; i < count; ++i) {
            if (bits % 8 == 0) {
                std::memcpy(to + i * planes * bytes, from + i * bytes, bytes);
            } else {
                storeBits(to, i * planes, bytes, packedSample(from, i, bits));
            }
        }
    };
    for (Index plane = 0; plane < planes; ++plane) {
        for (Index top = 0; top < image.height; top += tileHeight) {
            for (Index left = 0; left < image.width; left += tileWidth) {
                source.advance(plane * image.height + top, planes * image.height);
                if (tiff.lacksPiece(tiled ? TIFFComputeTile(tiff.handle, left, top, 0, plane)
                                          : TIFFComputeStrip(tiff.handle, top, plane)))
                    continue;
                tiff.decode([&] {
                    if (!tiled) return tmsize_t(TIFFReadScanline(tiff.handle, tile.data(), top, plane));
                    return TIFFReadEncodedTile(tiff.handle, TIFFComputeTile(tiff.handle, left, top, 0, plane),
                                               tile.data(), static_cast<tmsize_t>(tile.bytes()));
                });
                for (Index y = top; y < std::min(image.height, top + tileHeight); ++y) {
                    copyRow(tile.as<std::uint8_t>() + (y - top) * rowBytes,
                            image.row(y) + left * image.pixelBytes() + plane * bytes,
                            std::min(tileWidth, image.width - left) * samples);
                }
            }
        }
    }
}

void readPalette(const TiffFile& tiff, StoredImage& image, int bits) {
    std::uint16_t* channels[3] = {};
    if (bits > 16 || !TIFFGetField(tiff.handle, TIFFTAG_COLORMAP, &channels[0], &channels[1], &channels[2]))
        return;
    const std::size_t count = std::size_t{1} << bits;
    // The standard has 16-bit colours, but some writers store 8.
    const bool wide = std::ranges::any_of(channels, [&](const std::uint16_t* values) {
        return std::ranges::max(std::span(values, count)) > 255;
    });
    image.palette.resize(count, {0, 0, 0, 255});
    for (std::size_t i = 0; i < count; ++i) {
        for (int c = 0; c < 3; ++c) image.palette[i][c] = channels[c][i] >> (wide ? 8 : 0);
    }
}

/// A page is a directory, or one of the images behind the only directory.
struct TiffPages {
    explicit TiffPages(const TiffFile& tiff)
        : directories(std::max<Index>(1, TIFFNumberOfDirectories(tiff.handle))),
          count(directories > 1 ? directories : imagesInOneDirectory(tiff)) {}

    Index directories, count;
};

StoredImage decodePage(TiffFile& tiff, const TiffPages& pages, Index page, Source& source) {
    if (page > 0 && pages.directories > 1) tiff.require(TIFFSetDirectory(tiff.handle, page));
    const Index width = tiff.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
    const Index height = tiff.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH);
    const int channels = tiff.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    const int bits = tiff.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    auto colours = tiff.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    if (colours == PHOTOMETRIC_YCBCR && tiff.tag<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG) {
        TIFFSetField(tiff.handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        colours = PHOTOMETRIC_RGB;
    }
    if (tiff.tag<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1) fail("a TIFF volume is not supported");
    const DType dtype = dtypeOf(tiff.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT), bits);
    const double storedChannels = colours == PHOTOMETRIC_YCBCR ? 1 : channels;
    const Index missing = requireStoredBytes(
        tiff, width, height, double(width) * double(height) * storedChannels * bits / 8, source.file.size());

    StoredImage image("TIFF", dtype, height, width, channels);
    const std::optional<double> noData = numberInText(trimmed(tiff.text(gdalNoDataTag)));
    if (noData) image.notes.push_back(fmt::format("{} stands for no data, and is left as it is", *noData));
    if (missing > 0) {
        const Tensor filler =
            isReal(dtype) ? Tensor::scalar(dtype, noData.value_or(0)) : Tensor::zeros(dtype, {});
        for (std::size_t at = 0; at < image.pixels.bytes(); at += sizeOf(dtype))
            std::memcpy(image.row(0) + at, filler.data(), sizeOf(dtype));
        image.notes.push_back(fmt::format("{} left out, and filled with {}",
                                          counted(missing, TIFFIsTiled(tiff.handle) ? "tile" : "strip"),
                                          filler.number(0)));
    }
    page > 0 && pages.directories == 1 ? readFollowingImage(tiff, image, page, source)
                                       : readPixels(tiff, image, bits, source);
    image.orientation = tiff.tag<std::uint16_t>(TIFFTAG_ORIENTATION);
    if (colours == PHOTOMETRIC_PALETTE) {
        readPalette(tiff, image, bits);
    } else if (bits < 8) {
        const int highest = (1 << bits) - 1;
        for (std::uint8_t& value : std::span(image.row(0), image.pixels.bytes()))
            value = (value * 255 + highest / 2) / highest;
        image.notes.push_back(fmt::format("{}-bit samples scaled to 0–255", bits));
    }
    if (colours == PHOTOMETRIC_MINISWHITE) image.notes.emplace_back("as stored, with 0 for white");
    if (colours > PHOTOMETRIC_PALETTE) image.notes.emplace_back("channels as stored, which are not RGB");
    return image;
}

} // namespace

StoredImage decodeTiff(Source& source) {
    TiffFile tiff(source.file);
    const TiffPages pages(tiff);
    const Index page = choosePage(pages.count, source);
    StoredImage image = decodePage(tiff, pages, page, source);
    offerPages(image, page, pages.count, source);
    if (pages.count > 1)
        image.alternatives.push_back(source.options.reading("All pages, as one array", {{"page", "all"}}));
    return image;
}

LoadedFile readTiffStack(Source& source) {
    TiffFile tiff(source.file);
    const TiffPages pages(tiff);
    LoadedFile stack = finishImage(decodePage(tiff, pages, 0, source), source);
    const TensorSpec first = stack.tensor.spec();
    const std::size_t bytes = stack.tensor.buffer().bytes();
    if (pages.directories == 1 && pages.count > 1)
        requirePixelBytes(first.shape[1], first.shape[0],
                          double(pages.count) * double(first.shape[0] * first.shape[1]), source.file.size());
    Shape shape = first.shape;
    shape.insert(shape.begin(), pages.count);
    const Buffer all = allocateFor(first.dtype, shape);
    for (Index page = 0; page < pages.count; ++page) {
        const Tensor own =
            page == 0 ? stack.tensor : finishImage(decodePage(tiff, pages, page, source), source).tensor;
        if (own.spec() != first)
            fail("page {} is {}, and page 0 is {}, so they make no one array", page, specText(own.spec()),
                 specText(first));
        std::memcpy(all.as<char>() + page * bytes, own.data(), bytes);
    }
    stack.notes.insert(stack.notes.begin(), "all " + counted(pages.count, "page"));
    return {.format = "TIFF", .tensor = {first.dtype, shape, all}, .notes = stack.notes};
}

} // namespace loupe::io
