#include <tiffio.h>
#include <unistd.h>

#include <algorithm>

#include "engine/io/images/image.h"
#include "kernels/scalar.h"

namespace loupe::io {
namespace {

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

void requireStoredBytes(const TiffFile& tiff, Index width, Index height, double bytes,
                        std::uint64_t fileSize) {
    const auto compression = tiff.tag<std::uint16_t>(TIFFTAG_COMPRESSION);
    const bool bounded = compression == COMPRESSION_LZW || compression == COMPRESSION_PACKBITS ||
                         compression == COMPRESSION_DEFLATE || compression == COMPRESSION_ADOBE_DEFLATE;
    if (compression == COMPRESSION_NONE || bounded) {
        requirePixelBytes(width, height, bounded ? bytes / 4096 : bytes, fileSize);
    }
    const std::uint32_t pieces =
        TIFFIsTiled(tiff.handle) ? TIFFNumberOfTiles(tiff.handle) : TIFFNumberOfStrips(tiff.handle);
    for (std::uint32_t i = 0; i < pieces; ++i) {
        const double end =
            double(TIFFGetStrileOffset(tiff.handle, i)) + double(TIFFGetStrileByteCount(tiff.handle, i));
        requirePixelBytes(width, height, end, fileSize);
    }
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

} // namespace

StoredImage decodeTiff(Source& source) {
    TiffFile tiff(source.file);
    const Index pages = std::max<Index>(1, TIFFNumberOfDirectories(tiff.handle));
    const Index page = choosePage(pages, source);
    if (page > 0) tiff.require(TIFFSetDirectory(tiff.handle, page));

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
    requireStoredBytes(tiff, width, height, double(width) * double(height) * storedChannels * bits / 8,
                       source.file.size());

    StoredImage image("TIFF", dtype, height, width, channels);
    readPixels(tiff, image, bits, source);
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
    offerPages(image, page, pages, source);
    return image;
}

} // namespace loupe::io
