#include <algorithm>
#include <bit>

#include "engine/io/images/image.h"

namespace loupe::io {
namespace {

enum Compression : std::uint32_t { None = 0, Rle8 = 1, Rle4 = 2, Masks = 3, AlphaMasks = 6 };

struct Bitmap {
    explicit Bitmap(std::string content);

    /// Reads a little-endian number of `size` bytes.
    std::uint32_t field(std::size_t offset, std::size_t size) const {
        if (offset + size > bytes.size()) fail("cut short after {}", counted(std::ssize(bytes), "byte"));
        std::uint32_t value = 0;
        for (std::size_t i = size; i-- > 0;) value = value << 8 | std::uint8_t(bytes[offset + i]);
        return value;
    }
    std::size_t rowBytes() const { return (width * bits + 31) / 32 * 4; }
    std::size_t rowStart(Index y) const { return start + (topDown ? y : height - 1 - y) * rowBytes(); }
    bool runLength() const { return compression == Rle8 || compression == Rle4; }

    std::string bytes;
    std::size_t start;
    std::size_t headerBytes;
    /// The OS/2 header has 16-bit sizes and three bytes to a colour.
    bool os2;
    Index width;
    Index height;
    bool topDown;
    int bits;
    std::uint32_t compression;
};

Bitmap::Bitmap(std::string content)
    : bytes(std::move(content)),
      start(field(10, 4)),
      headerBytes(field(14, 4)),
      os2(headerBytes == 12),
      width(os2 ? Index(field(18, 2)) : std::int32_t(field(18, 4))),
      height(os2 ? Index(field(20, 2)) : std::int32_t(field(22, 4))),
      topDown(height < 0),
      bits(static_cast<int>(field(os2 ? 24 : 28, 2))),
      compression(os2 ? None : field(30, 4)) {
    height = std::abs(height);
    const bool masked = (compression == Masks || compression == AlphaMasks) && (bits == 16 || bits == 32);
    const bool plain =
        compression == None && (bits == 24 || (std::has_single_bit(unsigned(bits)) && bits <= 32));
    if (!masked && !plain && !(compression == Rle8 && bits == 8) && !(compression == Rle4 && bits == 4)) {
        fail("a BMP of {} bits a pixel with compression {} is not supported", bits, compression);
    }
    // A run's two bytes can skip 255 rows, but no writer gets near this ratio.
    const double needed = double(rowBytes()) * double(height) / (runLength() ? 65536 : 1);
    if (width > 0) requirePixelBytes(width, height, double(start) + needed, bytes.size());
}

void expandRuns(const Bitmap& bitmap, const StoredImage& indices) {
    std::memset(indices.pixels.data(), 0, indices.pixels.bytes());
    std::size_t at = bitmap.start;
    const auto next = [&] { return bitmap.field(at++, 1); };
    Index x = 0;
    Index y = 0;
    const auto put = [&](std::uint32_t byte, std::uint32_t i) {
        const std::uint32_t index = bitmap.bits == 8 ? byte : i % 2 == 0 ? byte >> 4 : byte & 15;
        if (x < bitmap.width) indices.row(bitmap.topDown ? y : bitmap.height - 1 - y)[x++] = index;
    };
    while (y < bitmap.height) {
        const std::uint32_t count = next();
        const std::uint32_t value = next();
        if (count > 0) {
            for (std::uint32_t i = 0; i < count; ++i) put(value, i);
        } else if (value == 0) {
            x = 0;
            ++y;
        } else if (value == 1) {
            return;
        } else if (value == 2) {
            x += next();
            y += next();
        } else {
            for (std::uint32_t i = 0; i < value; ++i) put(bitmap.field(at + i * bitmap.bits / 8, 1), i);
            at += (value * bitmap.bits + 15) / 16 * 2;
        }
    }
}

/// BMP has no grey format, so a palette of greys stands for one.
StoredImage decodeIndexed(const Bitmap& bitmap, Source& source) {
    const std::size_t entryBytes = bitmap.os2 ? 3 : 4;
    const std::size_t first = 14 + bitmap.headerBytes;
    const std::size_t room = (std::max(bitmap.start, first) - first) / entryBytes;
    std::vector<std::uint32_t> colours(std::min<std::size_t>(room, 1 << bitmap.bits));
    for (std::size_t i = 0; i < colours.size(); ++i) colours[i] = bitmap.field(first + i * entryBytes, 3);
    const bool grey =
        std::ranges::all_of(colours, [](std::uint32_t rgb) { return rgb == (rgb & 255) * 0x010101; });

    StoredImage image("BMP", DType::UInt8, bitmap.height, bitmap.width, grey ? 1 : 3);
    std::optional<StoredImage> runs;
    if (bitmap.runLength())
        expandRuns(bitmap, runs.emplace("BMP", DType::UInt8, image.height, image.width, 1));
    const auto* stored = reinterpret_cast<const std::uint8_t*>(bitmap.bytes.data());
    for (Index y = 0; y < image.height; ++y) {
        source.advance(y, image.height);
        std::uint8_t* out = image.row(y);
        for (Index x = 0; x < image.width; ++x) {
            const std::size_t index =
                runs ? runs->row(y)[x] : packedSample(stored + bitmap.rowStart(y), x, bitmap.bits);
            if (index >= colours.size())
                fail("row {} uses colour {} of a palette of {}", y, index, colours.size());
            for (Index c = 0; c < image.channels; ++c) *out++ = colours[index] >> (16 - 8 * c) & 255;
        }
    }
    if (!grey) image.notes.emplace_back("palette expanded to colours");
    return image;
}

StoredImage decodeDirect(const Bitmap& bitmap, Source& source) {
    std::array<std::uint32_t, 4> masks{0xFF0000, 0xFF00, 0xFF, 0};
    if (bitmap.bits == 16) masks = {0x7C00, 0x3E0, 0x1F, 0};
    const std::size_t pixelBytes = bitmap.bits / 8;
    if (bitmap.compression != None) {
        const std::size_t count = bitmap.headerBytes >= 56 || bitmap.compression == AlphaMasks ? 4 : 3;
        for (std::size_t c = 0; c < count; ++c) masks[c] = bitmap.field(54 + 4 * c, 4);
    } else if (bitmap.bits == 32) {
        // The fourth byte is padding by the standard, but Pillow and OpenCV keep alpha in it.
        for (Index i = 0; i < bitmap.width * bitmap.height && masks[3] == 0; ++i) {
            if (bitmap.bytes[bitmap.start + 4 * i + 3] != 0) masks[3] = 0xFF000000;
        }
    }
    const int widest = std::popcount(*std::ranges::max_element(masks, {}, std::popcount<std::uint32_t>));
    if (widest > 8) fail("a BMP with {} bits in a channel is not supported", widest);

    StoredImage image("BMP", DType::UInt8, bitmap.height, bitmap.width, masks[3] != 0 ? 4 : 3);
    for (Index y = 0; y < image.height; ++y) {
        source.advance(y, image.height);
        for (Index c = 0; c < image.channels; ++c) {
            const int shift = masks[c] == 0 ? 0 : std::countr_zero(masks[c]);
            const std::uint64_t top = std::max(masks[c] >> shift, 1U);
            for (Index x = 0; x < image.width; ++x) {
                const std::uint64_t value =
                    (bitmap.field(bitmap.rowStart(y) + x * pixelBytes, pixelBytes) & masks[c]) >> shift;
                image.row(y)[x * image.channels + c] = top == 255 ? value : (value * 255 + top / 2) / top;
            }
        }
    }
    if (bitmap.bits == 16) image.notes.emplace_back("16-bit pixels scaled to 0–255");
    return image;
}

} // namespace

StoredImage decodeBmp(Source& source) {
    const Bitmap bitmap(source.readAll());
    return bitmap.bits <= 8 ? decodeIndexed(bitmap, source) : decodeDirect(bitmap, source);
}

} // namespace loupe::io
