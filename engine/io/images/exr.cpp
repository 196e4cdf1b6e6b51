#include <IexBaseExc.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfIO.h>
#include <ImfInputPart.h>
#include <ImfMultiPartInputFile.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "engine/io/images/image.h"

namespace loupe::io {
namespace {

class Stream : public Imf::IStream {
public:
    explicit Stream(const InputFile& file) : Imf::IStream("EXR"), file_(file) {}

    bool read(char* destination, int bytes) override {
        // The library cleans up only after exceptions of its own.
        try {
            file_.read(offset_, destination, bytes);
        } catch (const Error& error) {
            throw Iex::InputExc(error.what());
        }
        return (offset_ += bytes) < file_.size();
    }
    std::uint64_t tellg() override { return offset_; }
    void seekg(std::uint64_t offset) override { offset_ = offset; }

private:
    const InputFile& file_;
    std::uint64_t offset_ = 0;
};

/// Returns how many bytes the library reads for a value of this type, whatever size the file states.
std::uint64_t bytesRead(const InputFile& file, std::string_view type, std::uint64_t at,
                        std::uint64_t stated) {
    static const std::map<std::string_view, int> fixed{{"box2f", 16},
                                                       {"box2i", 16},
                                                       {"chromaticities", 32},
                                                       {"compression", 1},
                                                       {"deepImageState", 1},
                                                       {"double", 8},
                                                       {"envmap", 1},
                                                       {"float", 4},
                                                       {"int", 4},
                                                       {"keycode", 28},
                                                       {"lineOrder", 1},
                                                       {"m33d", 72},
                                                       {"m33f", 36},
                                                       {"m44d", 128},
                                                       {"m44f", 64},
                                                       {"rational", 8},
                                                       {"tiledesc", 9},
                                                       {"timecode", 8},
                                                       {"v2d", 16},
                                                       {"v2f", 8},
                                                       {"v2i", 8},
                                                       {"v3d", 24},
                                                       {"v3f", 12},
                                                       {"v3i", 12}};
    if (fixed.contains(type)) return fixed.at(type);
    if (type == "floatvector") return stated / 4 * 4;
    if (type != "chlist") return stated;
    // Each channel is a name, a NUL and 16 bytes, and an empty name ends them.
    for (std::uint64_t end = at; end < file.size();) {
        std::string name(std::min<std::uint64_t>(256, file.size() - end), '\0');
        file.read(end, name.data(), name.size());
        if (name[0] == '\0') return end + 1 - at;
        end += std::min(name.find('\0'), name.size()) + 17;
    }
    return file.size();
}

/// The library allocates whatever an attribute claims to take, and only then reads it.
void requireAttributeBytes(const InputFile& file) {
    constexpr int multiPartFlag = 0x10;
    const std::string start = file.head(6);
    const bool multiPart = start.size() == 6 && (start[5] & multiPartFlag) != 0;
    bool afterHeader = false;
    for (std::uint64_t at = 8; at < file.size();) {
        // An attribute has a name and a type of at most 255 letters, each ended by a NUL, and then its size.
        std::string bytes(std::min<std::uint64_t>(2 * 256 + 4, file.size() - at), '\0');
        file.read(at, bytes.data(), bytes.size());
        if (bytes[0] == '\0') {
            if (!multiPart || std::exchange(afterHeader, true)) return;
            ++at;
            continue;
        }
        afterHeader = false;
        const std::size_t typeEnd = bytes.find('\0', std::min(bytes.find('\0'), bytes.size()) + 1);
        if (typeEnd == bytes.npos || typeEnd + 5 > bytes.size()) return;
        std::uint32_t size = 0;
        std::memcpy(&size, bytes.data() + typeEnd + 1, 4);
        at += typeEnd + 5;
        const std::uint64_t statedEnd = at + size;
        at += bytesRead(file, bytes.c_str() + bytes.find('\0') + 1, at, size);
        if (std::max(at, statedEnd) > file.size()) {
            fail("damaged or cut-short EXR: the attribute {} promises {}", excerpt(bytes.c_str()),
                 counted(size, "byte"));
        }
    }
}

/// The file sorts channels by name, which would give A, B, G, R.
Words channelsInOrder(const Imf::ChannelList& channels) {
    Words names;
    for (auto channel = channels.begin(); channel != channels.end(); ++channel) {
        if (channel.channel().xSampling != 1 || channel.channel().ySampling != 1) {
            fail("the EXR channel {} is subsampled, which is not supported", excerpt(channel.name()));
        }
        names.emplace_back(channel.name());
    }
    std::ranges::stable_sort(names, {}, [](const std::string& name) {
        const std::size_t start = name.rfind('.') + 1;
        constexpr std::string_view usual = "RGBrgbXYAaZ";
        return std::pair(name.substr(0, start),
                         name.size() == start + 1 ? usual.find(name.back()) : usual.npos);
    });
    return names;
}

StoredImage decodePart(Imf::InputPart& part, Source& source) {
    const Imf::ChannelList& channels = part.header().channels();
    const Words names = channelsInOrder(channels);
    Imf::PixelType type = names.empty() ? Imf::FLOAT : channels[names[0]].type;
    const bool mixed =
        std::ranges::any_of(names, [&](const std::string& name) { return channels[name].type != type; });
    if (mixed) type = Imf::FLOAT;
    const DType dtype = type == Imf::HALF   ? DType::Float16
                        : type == Imf::UINT ? DType::UInt32
                                            : DType::Float32;

    const Imath::Box2i window = part.header().dataWindow();
    StoredImage image("EXR", dtype, Index(window.max.y) - window.min.y + 1,
                      Index(window.max.x) - window.min.x + 1, std::ssize(names));
    Imf::FrameBuffer slices;
    for (std::size_t c = 0; c < names.size(); ++c) {
        slices.insert(names[c], Imf::Slice::Make(type, image.row(0) + c * sizeOf(dtype), window,
                                                 image.pixelBytes(), image.rowBytes()));
    }
    part.setFrameBuffer(slices);
    constexpr Index band = 256;
    for (Index y = 0; y < image.height; y += band) {
        source.advance(y, image.height);
        part.readPixels(int(window.min.y + y), int(window.min.y + std::min(y + band, image.height) - 1));
    }
    image.notes.push_back("channels " + listed(names, "and"));
    if (mixed) image.notes.emplace_back("channels of several types, all read as float32");
    return image;
}

} // namespace

StoredImage decodeExr(Source& source) {
    // The library allocates tables by the header's sizes before they can be checked here.
    static std::once_flag limited;
    std::call_once(limited, [] {
        Imf::Header::setMaxImageSize(1 << 18, 1 << 18);
        Imf::Header::setMaxTileSize(1 << 14, 1 << 14);
    });
    requireAttributeBytes(source.file);
    try {
        Stream stream(source.file);
        Imf::MultiPartInputFile file(stream, 0, false);
        const Index page = choosePage(file.parts(), source);
        Imf::InputPart part(file, static_cast<int>(page));
        StoredImage image = decodePart(part, source);
        offerPages(image, page, file.parts(), source);
        return image;
    } catch (const Iex::BaseExc& error) {
        fail("damaged or unsupported EXR: {}", error.what());
    }
}

} // namespace loupe::io
