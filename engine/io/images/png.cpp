#include <png.h>

#include <cstring>

#include "engine/io/images/image.h"

namespace loupe::io {
namespace {

struct Decoder {
    explicit Decoder(const InputFile& input) : file(input) {
        const auto onError = [](png_structp, png_const_charp message) { fail("damaged PNG: {}", message); };
        png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, onError,
                                     [](png_structp, png_const_charp) {});
        info = png_create_info_struct(png);
        if (!info) throw std::bad_alloc();
        png_set_user_limits(png, maxElements, maxElements);
        png_set_read_fn(png, this, [](png_structp from, png_bytep destination, std::size_t bytes) {
            auto& self = *static_cast<Decoder*>(png_get_io_ptr(from));
            self.file.read(self.offset, destination, bytes);
            self.offset += bytes;
            if ((png_get_io_state(from) & PNG_IO_CHUNK_HDR) == 0) return;
            self.requireChunkBytes(destination);
            self.isAnimated = self.isAnimated || std::memcmp(destination + 4, "acTL", 4) == 0;
        });
    }
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    ~Decoder() { png_destroy_read_struct(&png, &info, nullptr); }

    /// For any chunk but pixels, the library may allocate whatever it claims to take, and only then read it.
    void requireChunkBytes(png_const_bytep header) const {
        const Index size = png_get_uint_32(header);
        if (std::memcmp(header + 4, "IDAT", 4) != 0 && offset + size > file.size())
            fail("damaged or cut-short PNG: a chunk promises {}", counted(size, "byte"));
    }

    const InputFile& file;
    std::uint64_t offset = 0;
    bool isAnimated = false;
    png_structp png = nullptr;
    png_infop info = nullptr;
};

std::vector<std::array<std::uint8_t, 4>> paletteOf(const Decoder& decoder) {
    png_colorp colours = nullptr;
    png_bytep alphas = nullptr;
    int count = 0;
    int alphaCount = 0;
    png_get_PLTE(decoder.png, decoder.info, &colours, &count);
    png_get_tRNS(decoder.png, decoder.info, &alphas, &alphaCount, nullptr);
    std::vector<std::array<std::uint8_t, 4>> palette;
    for (int i = 0; i < count; ++i) {
        palette.push_back(
            {colours[i].red, colours[i].green, colours[i].blue, i < alphaCount ? alphas[i] : png_byte{255}});
    }
    return palette;
}

} // namespace

StoredImage decodePng(Source& source) {
    Decoder decoder(source.file);
    png_structp png = decoder.png;
    png_infop info = decoder.info;
    png_read_info(png, info);
    const Index width = png_get_image_width(png, info);
    const Index height = png_get_image_height(png, info);
    const int bits = png_get_bit_depth(png, info);
    const int channels = png_get_channels(png, info);
    requirePixelBytes(width, height, static_cast<double>(width * height) * channels * bits / 8 / deflateRatio,
                      source.file.size());

    StoredImage image("PNG", bits == 16 ? DType::UInt16 : DType::UInt8, height, width, channels);
    if (decoder.isAnimated)
        image.notes.emplace_back("the still image of an animation, without its other frames");
    if (png_color_16p clear = nullptr; png_get_color_type(png, info) != PNG_COLOR_TYPE_PALETTE &&
                                       png_get_tRNS(png, info, nullptr, nullptr, &clear) != 0)
        image.notes.push_back(
            fmt::format("{} is marked transparent, and has no alpha here",
                        channels == 1 ? fmt::format("grey {}", clear->gray)
                                      : fmt::format("({}, {}, {})", clear->red, clear->green, clear->blue)));
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE) {
        image.palette = paletteOf(decoder);
        png_set_packing(png);
    } else if (bits < 8) {
        // A transparent grey would otherwise become a second channel.
        png_set_invalid(png, info, PNG_INFO_tRNS);
        png_set_expand_gray_1_2_4_to_8(png);
        image.notes.push_back(fmt::format("{}-bit grey scaled to 0–255", bits));
    }
    if (bits == 16) png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (png_get_rowbytes(png, info) != image.rowBytes()) fail("this PNG's layout is not supported");

    for (Index done = 0; done < passes * height; ++done) {
        source.advance(done, passes * height);
        png_read_row(png, image.row(done % height), nullptr);
    }
    png_read_end(png, info);

    png_bytep exif = nullptr;
    png_uint_32 exifBytes = 0;
    if (png_get_eXIf_1(png, info, &exifBytes, &exif) != 0) {
        image.orientation = exifOrientation({reinterpret_cast<const char*>(exif), exifBytes});
    }
    return image;
}

} // namespace loupe::io
