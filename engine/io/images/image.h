#pragma once

#include "engine/io/source.h"

namespace loupe::io {

/// A decoder fills this in with the pixels as stored, and what the file says about them.
struct StoredImage {
    /// Throws Error for an empty image or one past the limits.
    StoredImage(std::string formatName, DType sampleType, Index rows, Index columns, Index samples);

    std::size_t pixelBytes() const { return channels * sizeOf(dtype); }
    std::size_t rowBytes() const { return width * pixelBytes(); }
    std::uint8_t* row(Index y) const { return pixels.as<std::uint8_t>() + y * rowBytes(); }

    std::string format;
    DType dtype;
    Index height;
    Index width;
    Index channels;
    Buffer pixels;
    /// This is EXIF's code, from 1 (upright) to 8.
    int orientation = 1;
    std::vector<std::array<std::uint8_t, 4>> palette;
    Words notes;
    std::vector<Reading> alternatives;
};

/// Returns the orientation in an EXIF block, or 1 if there is none. The "Exif" prefix is optional.
int exifOrientation(std::string_view exif);

/// Throws Error if the header's pixels could not come from the bytes that the file has.
void requirePixelBytes(Index width, Index height, double needed, std::uint64_t available);

/// Returns sample `index` of a row whose samples are packed from the top bit down.
std::uint32_t packedSample(const std::uint8_t* row, Index index, int bits);

/// Returns the page that the option "page" names, or the first.
Index choosePage(Index pages, Source& source);
/// Notes which page this is, and offers the others as alternatives.
void offerPages(StoredImage& image, Index page, Index pages, const Source& source);

/// Applies the options that all images share.
LoadedFile finishImage(StoredImage image, Source& source);

StoredImage decodeBmp(Source& source);
StoredImage decodeExr(Source& source);
StoredImage decodeJpeg(Source& source);
StoredImage decodePng(Source& source);
StoredImage decodePnm(Source& source);
StoredImage decodeTiff(Source& source);
/// Reads every page into one array of [pages, height, width, channels].
LoadedFile readTiffStack(Source& source);
StoredImage decodeWebp(Source& source);

} // namespace loupe::io
