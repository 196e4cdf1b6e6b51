#include <algorithm>
#include <bit>

#include "engine/io/arrays/elements.h"
#include "engine/io/images/image.h"
#include "engine/io/text/cells.h"
#include "kernels/scalar.h"

namespace loupe::io {
namespace {

/// Reads the words of a header, and the pixels of the plain-text formats.
class Tokens {
public:
    explicit Tokens(std::string_view text) : text_(text) {}

    std::string_view next(std::size_t longest = 64) {
        constexpr std::string_view blanks = " \t\r\n\v\f";
        while ((at_ = text_.find_first_not_of(blanks, at_)) != text_.npos && text_[at_] == '#') {
            at_ = text_.find_first_of("\r\n", at_);
        }
        if (at_ == text_.npos) fail("cut short after {}", counted(std::ssize(text_), "byte"));
        std::string_view word = text_.substr(at_, longest);
        word = word.substr(0, word.find_first_of(" \t\r\n\v\f#"));
        at_ += word.size();
        return word;
    }

    Index number(std::string_view what, Index highest, std::size_t longest = 64) {
        const std::string_view word = next(longest);
        const auto value = integerIn(word);
        if (value && *value >= 0 && *value <= highest) return *value;
        fail("line {}: {} must be a whole number from 0 to {}, got {}",
             1 + std::ranges::count(text_.substr(0, at_), '\n'), what, highest, excerpt(word));
    }

    /// One blank ends the header.
    std::size_t pixelsStart() const { return at_ + 1; }

private:
    std::string_view text_;
    std::size_t at_ = 2;
};

struct Header {
    Index width = 0;
    Index height = 0;
    Index channels = 1;
    Index highest = 1;
    bool bigEndian = true;
};

Header readHeader(Tokens& tokens, char kind) {
    Header header;
    if (kind == '7') {
        for (std::string_view word; (word = tokens.next()) != "ENDHDR";) {
            if (word == "WIDTH") header.width = tokens.number("the width", maxElements);
            if (word == "HEIGHT") header.height = tokens.number("the height", maxElements);
            if (word == "DEPTH") header.channels = tokens.number("the depth", maxElements);
            if (word == "MAXVAL") header.highest = tokens.number("the maximum", 65535);
        }
        return header;
    }
    header.width = tokens.number("the width", maxElements);
    header.height = tokens.number("the height", maxElements);
    header.channels = kind == '3' || kind == '6' || kind == 'F' ? 3 : 1;
    if (kind == 'f' || kind == 'F') {
        const auto scale = numberInText(tokens.next());
        if (!scale) fail("the header's scale is not a number");
        header.bigEndian = *scale > 0;
    } else if (kind != '1' && kind != '4') {
        header.highest = tokens.number("the maximum", 65535);
    }
    return header;
}

} // namespace

StoredImage decodePnm(Source& source) {
    const char kind = source.file.head(2)[1];
    const bool plain = kind >= '1' && kind <= '3';
    const bool bitmap = kind == '1' || kind == '4';
    const bool floats = kind == 'f' || kind == 'F';
    const std::string text = plain ? source.readAll() : source.file.head(1 << 16);
    Tokens tokens(text);
    const auto [width, height, channels, highest, bigEndian] = readHeader(tokens, kind);
    if (highest == 0) fail("the header's maximum is 0");

    const DType dtype = floats ? DType::Float32 : highest > 255 ? DType::UInt16 : DType::UInt8;
    const Index samples = width * channels;
    const double storedRow =
        kind == '4' ? double(divideUp(width, 8)) : double(samples) * (plain ? 1 : sizeOf(dtype));
    requirePixelBytes(width, height, double(tokens.pixelsStart()) + storedRow * double(height),
                      source.file.size());
    StoredImage image(floats ? "PFM" : "PNM", dtype, height, width, channels);

    ByteStream stream = streamOf(source.file, tokens.pixelsStart());
    std::vector<std::uint8_t> packed(kind == '4' ? divideUp(width, 8) : 0);
    for (Index y = 0; y < height; ++y) {
        source.advance(y, height);
        std::uint8_t* row = image.row(floats ? height - 1 - y : y);
        if (plain) {
            for (Index i = 0; i < samples; ++i) {
                storeBits(row, i, sizeOf(dtype), tokens.number("a sample", highest, bitmap ? 1 : 64));
            }
        } else if (bitmap) {
            stream.read(packed.data(), packed.size());
            for (Index x = 0; x < width; ++x) row[x] = packedSample(packed.data(), x, 1);
        } else {
            stream.read(row, image.rowBytes());
            if (bigEndian) swapBytes(row, image.rowBytes(), sizeOf(dtype));
        }
    }

    if (!floats && channels == 1 && highest < 255 && std::has_single_bit(std::uint64_t(highest + 1))) {
        // In a bitmap, 1 is black.
        for (std::uint8_t& value : std::span(image.row(0), image.pixels.bytes())) {
            if (value > highest) fail("a sample is {}, over the header's maximum of {}", value, highest);
            value = ((bitmap ? 1 - value : value) * 255 + highest / 2) / highest;
        }
        image.notes.push_back(
            fmt::format("{}-bit grey scaled to 0–255", std::bit_width(std::uint64_t(highest))));
    } else if (!floats && highest != 255 && highest != 65535) {
        image.notes.push_back(fmt::format("white is {}", highest));
    }
    return image;
}

} // namespace loupe::io
