#include <cstdio>
// jpeglib.h needs FILE, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include "engine/io/images/image.h"
#include "jerror.h"

namespace loupe::io {
namespace {

/// Real files have about ten scans, and each costs a pass over the whole image.
constexpr int mostScans = 500;

[[noreturn]] void onError(j_common_ptr jpeg) {
    if (jpeg->err->msg_code == JWRN_JPEG_EOF) fail("cut short: the JPEG ends before its last row");
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    fail("damaged or unsupported JPEG: {}", message);
}

/// The library only warns about missing or corrupt data, and makes the pixels up.
void onMessage(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                          code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !harmless) onError(jpeg);
}

void onProgress(j_common_ptr jpeg) {
    const auto& state = *reinterpret_cast<j_decompress_ptr>(jpeg);
    if (state.input_scan_number > mostScans) fail("the JPEG has over {} scans", mostScans);
    static_cast<Source*>(jpeg->client_data)->advance(state.output_scanline, state.image_height);
}

} // namespace

StoredImage decodeJpeg(Source& source) {
    const std::string bytes = source.readAll();
    jpeg_error_mgr errors{};
    jpeg_progress_mgr progress{.progress_monitor = onProgress};
    jpeg_decompress_struct jpeg{};
    jpeg.err = jpeg_std_error(&errors);
    errors.error_exit = onError;
    errors.emit_message = onMessage;
    jpeg_create_decompress(&jpeg);
    const std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> cleanup(
        &jpeg, jpeg_destroy_decompress);
    jpeg.client_data = &source;
    jpeg.progress = &progress;

    jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(&jpeg, TRUE);
    // Huffman coding spends at least one bit on each block of 64 pixels.
    const double leastBytes = jpeg.arith_code ? 0 : double(jpeg.image_width) * jpeg.image_height / 512;
    requirePixelBytes(jpeg.image_width, jpeg.image_height, leastBytes, bytes.size());
    jpeg_calc_output_dimensions(&jpeg);

    StoredImage image("JPEG", DType::UInt8, jpeg.output_height, jpeg.output_width, jpeg.output_components);
    if (jpeg.out_color_space == JCS_CMYK) image.notes.emplace_back("CMYK channels, as stored");
    for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker; marker = marker->next) {
        const std::string_view block(reinterpret_cast<const char*>(marker->data), marker->data_length);
        if (block.starts_with("Exif") && image.orientation == 1) image.orientation = exifOrientation(block);
    }

    jpeg_start_decompress(&jpeg);
    while (jpeg.output_scanline < jpeg.output_height) {
        JSAMPROW row = image.row(jpeg.output_scanline);
        jpeg_read_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_decompress(&jpeg);
    return image;
}

} // namespace loupe::io
