#include <webp/decode.h>
#include <webp/demux.h>

#include "engine/io/images/image.h"

namespace loupe::io {
namespace {

void require(VP8StatusCode status) {
    if (status == VP8_STATUS_NOT_ENOUGH_DATA || status == VP8_STATUS_SUSPENDED) {
        fail("cut short: the WebP ends before its last row");
    }
    if (status == VP8_STATUS_OUT_OF_MEMORY) throw std::bad_alloc();
    if (status != VP8_STATUS_OK) fail("damaged WebP: its data cannot be decoded");
}

int orientationOf(const WebPData& data) {
    const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> chunks(WebPDemux(&data), WebPDemuxDelete);
    WebPChunkIterator exif{};
    if (!chunks || !WebPDemuxGetChunk(chunks.get(), "EXIF", 1, &exif)) return 1;
    return exifOrientation({reinterpret_cast<const char*>(exif.chunk.bytes), exif.chunk.size});
}

} // namespace

StoredImage decodeWebp(Source& source) {
    const std::string bytes = source.readAll();
    const WebPData data{reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
    std::uint32_t promised = 0;
    std::memcpy(&promised, bytes.data() + 4, 4);
    if (promised > bytes.size() - 8) require(VP8_STATUS_NOT_ENOUGH_DATA);
    WebPBitstreamFeatures features{};
    require(WebPGetFeatures(data.bytes, data.size, &features));
    if (features.has_animation) fail("an animated WebP is not supported; save one frame");

    StoredImage image("WebP", DType::UInt8, features.height, features.width, features.has_alpha ? 4 : 3);
    const std::unique_ptr<WebPIDecoder, decltype(&WebPIDelete)> decoder(
        WebPINewRGB(features.has_alpha ? MODE_RGBA : MODE_RGB, image.row(0), image.pixels.bytes(),
                    static_cast<int>(image.rowBytes())),
        WebPIDelete);
    // The decoder is fed in pieces so that loading can be cancelled.
    VP8StatusCode status = VP8_STATUS_SUSPENDED;
    for (std::size_t fed = 0; status == VP8_STATUS_SUSPENDED && fed < data.size;) {
        source.advance(fed, data.size);
        fed = std::min(data.size, fed + (1 << 18));
        status = WebPIUpdate(decoder.get(), data.bytes, fed);
    }
    require(status);
    image.orientation = orientationOf(data);
    return image;
}

} // namespace loupe::io
