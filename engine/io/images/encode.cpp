#include "engine/io/images/encode.h"

#include <png.h>
#include <tiffio.h>

#include <algorithm>
#include <cstring>

namespace loupe::io {
namespace {

Tensor asPixels(const Tensor& tensor) {
    Shape shape = tensor.shape();
    if (shape.size() == 4 && shape[0] == 1) shape.erase(shape.begin());
    if (shape.size() == 2) shape.push_back(1);
    if (shape.size() != 3 || tensor.size() == 0 || tensor.dtype() == DType::String) {
        fail("an image has rows, columns and channels of numbers, but this is {}; export it as .npy",
             specText(tensor.spec()));
    }
    if (tensor.dtype() != DType::Bool) return tensor.reshaped(shape);
    const Buffer bytes = allocateFor(DType::UInt8, shape);
    std::ranges::transform(tensor.values<std::uint8_t>(), bytes.as<std::uint8_t>(),
                           [](std::uint8_t set) { return set != 0 ? 255 : 0; });
    return {DType::UInt8, shape, bytes};
}

Tensor widened(const Tensor& pixels) {
    if (!isNarrowFloat(pixels.dtype()) || pixels.dtype() == DType::Float16) return pixels;
    const Buffer wide = allocateFor(DType::Float32, pixels.shape());
    for (Index i = 0, count = pixels.size(); i < count; ++i)
        wide.as<float>()[i] = static_cast<float>(pixels.number(i));
    return {DType::Float32, pixels.shape(), wide};
}

std::string_view rowOf(const Tensor& pixels, Index y) {
    const std::size_t bytes = elementCount(pixels.shape(), 1) * sizeOf(pixels.dtype());
    return {static_cast<const char*>(pixels.data()) + y * bytes, bytes};
}

struct PngEncoder {
    PngEncoder() {
        const auto onError = [](png_structp, png_const_charp why) { fail("cannot encode a PNG: {}", why); };
        png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, onError, nullptr);
        info = png_create_info_struct(png);
        if (!info) throw std::bad_alloc();
        png_set_user_limits(png, maxElements, maxElements);
        const auto append = [](png_structp to, png_bytep data, std::size_t count) {
            static_cast<std::string*>(png_get_io_ptr(to))->append(reinterpret_cast<const char*>(data), count);
        };
        png_set_write_fn(png, &bytes, append, [](png_structp) {});
    }
    PngEncoder(const PngEncoder&) = delete;
    PngEncoder& operator=(const PngEncoder&) = delete;
    ~PngEncoder() { png_destroy_write_struct(&png, &info); }

    std::string bytes;
    png_structp png = nullptr;
    png_infop info = nullptr;
};

/// libtiff seeks as it writes, so appending to a string is not enough.
struct MemoryFile {
    std::string bytes;
    toff_t at = 0;

    TIFF* open(const char* mode) {
        const auto write = [](thandle_t handle, void* data, tmsize_t count) {
            auto& file = *static_cast<MemoryFile*>(handle);
            file.bytes.resize(std::max<std::size_t>(file.bytes.size(), file.at + count));
            std::memcpy(file.bytes.data() + file.at, data, count);
            file.at += count;
            return count;
        };
        const auto seek = [](thandle_t handle, toff_t offset, int whence) {
            auto& file = *static_cast<MemoryFile*>(handle);
            return file.at = offset + (whence == SEEK_SET   ? 0
                                       : whence == SEEK_CUR ? file.at
                                                            : file.bytes.size());
        };
        const auto size = [](thandle_t handle) -> toff_t {
            return static_cast<MemoryFile*>(handle)->bytes.size();
        };
        return TIFFClientOpen(
            "TIFF", mode, this, [](thandle_t, void*, tmsize_t) { return tmsize_t{0}; }, write, seek,
            [](thandle_t) { return 0; }, size, nullptr, nullptr);
    }
};

int sampleFormatOf(DType dtype) {
    if (isComplex(dtype)) return SAMPLEFORMAT_COMPLEXIEEEFP;
    return isFloat(dtype) ? SAMPLEFORMAT_IEEEFP : isSigned(dtype) ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

void setTiffTags(TIFF* tiff, const Tensor& pixels) {
    const auto channels = static_cast<int>(pixels.shape()[2]);
    const int colours = channels == 3 || channels == 4 ? 3 : 1;
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(pixels.shape()[0]));
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(pixels.shape()[1]));
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, channels);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * sizeOf(pixels.dtype()));
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, sampleFormatOf(pixels.dtype()));
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, colours == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(tiff, 0));
    const std::vector<std::uint16_t> extras(channels - colours,
                                            channels == 4 ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED);
    if (!extras.empty()) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, channels - colours, extras.data());
}

} // namespace

std::string encodePng(const Tensor& tensor, const JobControl& control) {
    const Tensor pixels = asPixels(tensor);
    const Shape& shape = pixels.shape();
    if ((pixels.dtype() != DType::UInt8 && pixels.dtype() != DType::UInt16) || shape[2] > 4) {
        fail("a PNG holds bool, uint8 or uint16 with up to 4 channels, but this is {}; export it as .tif",
             specText(tensor.spec()));
    }
    constexpr int colourTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                   PNG_COLOR_TYPE_RGB_ALPHA};
    PngEncoder encoder;
    png_set_IHDR(encoder.png, encoder.info, shape[1], shape[0], 8 * sizeOf(pixels.dtype()),
                 colourTypes[shape[2] - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_write_info(encoder.png, encoder.info);
    png_set_swap(encoder.png);
    for (Index y = 0; y < shape[0]; ++y) {
        if (y % 16 == 0) reportProgress(control, y, shape[0]);
        png_write_row(encoder.png, reinterpret_cast<png_const_bytep>(rowOf(pixels, y).data()));
    }
    png_write_end(encoder.png, nullptr);
    return std::move(encoder.bytes);
}

std::string encodeTiff(const Tensor& tensor, const JobControl& control) {
    const Tensor pixels = widened(asPixels(tensor));
    if (pixels.shape()[2] > UINT16_MAX)
        fail("a TIFF has up to 65,535 channels, but this is {}; export it as .npy", specText(tensor.spec()));
    MemoryFile file;
    const bool needsBigTiff = pixels.buffer().bytes() >= std::size_t{3} << 30;
    std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff(file.open(needsBigTiff ? "w8" : "w"), TIFFClose);
    if (!tiff) fail("cannot encode a TIFF");
    setTiffTags(tiff.get(), pixels);
    for (Index y = 0; y < pixels.shape()[0]; ++y) {
        if (y % 16 == 0) reportProgress(control, y, pixels.shape()[0]);
        std::string row(rowOf(pixels, y)); // libtiff may alter what it is given.
        if (TIFFWriteScanline(tiff.get(), row.data(), y, 0) < 0) fail("cannot encode row {} of a TIFF", y);
    }
    if (TIFFFlush(tiff.get()) == 0) fail("cannot encode a TIFF");
    tiff.reset();
    return std::move(file.bytes);
}

} // namespace loupe::io
