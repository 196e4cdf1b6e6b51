#include "engine/io/loader/load_file.h"

#include <algorithm>

#include "engine/io/arrays/arrays.h"
#include "engine/io/boxes/array_boxes.h"
#include "engine/io/boxes/parsed_boxes.h"
#include "engine/io/images/image.h"
#include "engine/io/loader/archive.h"
#include "engine/io/loader/text_file.h"
#include "engine/io/models/readers.h"
#include "engine/io/text/cells.h"
#include "engine/io/text/encoding.h"

namespace loupe {
namespace {

using namespace io;
using namespace std::string_view_literals;
using Decoder = StoredImage (*)(Source&);

bool hasAt(std::string_view head, std::size_t offset, std::string_view bytes) {
    return head.size() >= offset && head.substr(offset).starts_with(bytes);
}

/// These signatures are long enough that raw bytes will not have them by chance.
Decoder decoderBySignature(std::string_view head) {
    constexpr std::pair<std::string_view, Decoder> signatures[] = {
        {"\x89PNG", decodePng},  {"II*\0"sv, decodeTiff}, {"MM\0*"sv, decodeTiff},
        {"II+\0"sv, decodeTiff}, {"MM\0+"sv, decodeTiff}, {"v/1\x01", decodeExr},
    };
    for (const auto& [signature, decoder] : signatures) {
        if (head.starts_with(signature)) return decoder;
    }
    return head.starts_with("RIFF") && hasAt(head, 8, "WEBP") ? decodeWebp : nullptr;
}

Decoder decoderByShortSignature(std::string_view head) {
    if (head.starts_with("\xFF\xD8\xFF")) return decodeJpeg;
    if (head.starts_with("BM") && hasAt(head, 15, "\0\0\0"sv)) return decodeBmp;
    if (head.size() < 4 || head[0] != 'P' || "1234567fF"sv.find(head[1]) == head.npos) return nullptr;
    // A table's header may start with "P1" too.
    const std::size_t next = head.find_first_not_of(" \t\r\n", 2);
    return next > 2 && next != head.npos && (head[1] == '7' || "#0123456789"sv.find(head[next]) != head.npos)
               ? decodePnm
               : nullptr;
}

void refuseKnownOthers(std::string_view head) {
    if (head.size() > 2 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5 && head[2] != 0) {
        fail("it is a Python pickle, {}", pickleAdvice);
    }
    constexpr std::tuple<std::size_t, std::string_view, std::string_view> others[] = {
        {0, "GIF8", "a GIF; save it as PNG"},
        {4, "ftyp", "a HEIC or AVIF image or a video; save a frame as PNG"},
        {4, "TFL3", "a TFLite model; convert it to ONNX with tf2onnx"},
        {4, "ORTM", "a model in ONNX Runtime's own format; open the .onnx that it was made from"},
        {0, "%PDF-", "a PDF; save the image as PNG"},
        {0, "\x89HDF", "an HDF5 file; save the array as .npy"},
        {0, "MATLAB ", "a MATLAB file; save the array as .npy"},
        {0, "\xD0\xCF\x11\xE0", "an Excel workbook; save the sheet as CSV"},
        {0, "\x1F\x8B\x08", "compressed with gzip; unpack it first"},
    };
    for (const auto& [offset, signature, what] : others) {
        if (hasAt(head, offset, signature)) fail("the format is not supported: it is {}", what);
    }
}

/// "shape" marks a file as raw bytes. Text counts as raw only if its size is just what "dtype" and "shape"
/// need.
bool describedAsRaw(const Source& source, bool text) {
    FileOptions options = source.options;
    const auto shape = options.shape();
    const auto dtype = options.dtype();
    if (!shape || options.is("format", "table")) return false;
    return !text || (dtype && std::uint64_t(elementCount(*shape)) * sizeOf(*dtype) == source.file.size());
}

LoadedFile readByContent(Source& source) {
    const std::string head = source.file.head(4096);
    if (source.options.is("format", "raw")) return finishArray(readRawBytes(source), source);
    if (head.empty()) return readTextFile(source);
    if (decoderBySignature(head) == decodeTiff && source.options.useIfEquals("page", "all"))
        return readTiffStack(source);
    if (const Decoder decode = decoderBySignature(head)) return finishImage(decode(source), source);
    if (head.starts_with("\x93NUM")) {
        ByteStream stream = streamOf(source.file);
        return finishArray(readNpy(stream, source), source);
    }
    if (head.starts_with("PK\3\4") || head.starts_with("PK\5\6")) return readArchive(openNpz(source), source);
    if (hasAt(head, 5, "\0\0\0{"sv) && head.find('"', 9) < 64)
        return readArchive(openSafetensors(source), source);

    // Float16 ones have as many zero bytes as UTF-16 has, but no text has the fields of a TensorProto.
    const bool text = !looksLikeOnnxTensor(head) && looksLikeText(head);
    if (!describedAsRaw(source, text)) {
        if (looksLikeOnnxModel(head)) return readOnnxModel(source);
        if (const Decoder decode = decoderByShortSignature(head)) return finishImage(decode(source), source);
        if (!text || head.starts_with('%')) refuseKnownOthers(head);
        if (text) return readTextFile(source);
        if (looksLikeOnnxTensor(head)) return finishArray(readOnnxTensor(source), source);
        if (source.path.extension() == ".onnx") return readOnnxModel(source);
    }
    return finishArray(readRawBytes(source), source);
}

LoadedFile readWhole(Source& source) {
    source.advance(0, 1);
    LoadedFile loaded = readByContent(source);
    if (source.file.changedSinceOpened()) {
        source.parsedBoxes.reset();
        fail("it changed while it was being read");
    }
    source.options.rejectUnused(loaded.format);
    source.finish();
    return loaded;
}

/// Puts the file's name before the message of any error, and keeps the error's type.
LoadedFile namingErrors(const std::filesystem::path& path, const std::function<LoadedFile()>& read) {
    const auto named = [&](std::string_view cause) { return fmt::format("{}: {}", path.string(), cause); };
    try {
        return read();
    } catch (const AmbiguousFile& error) {
        throw AmbiguousFile(named(error.what()), error.readings);
    } catch (const AbsentImage& error) {
        throw AbsentImage(named(error.what()));
    } catch (const Error& error) {
        throw Error(named(error.what()));
    } catch (const std::bad_alloc&) {
        throw Error(named("there is not enough memory to read it"));
    }
}

} // namespace

LoadedFile loadFile(const std::filesystem::path& path, const Settings& options, const JobControl& control) {
    return namingErrors(path, [&] {
        Source source(path, options, control);
        return readWhole(source);
    });
}

std::shared_ptr<const ParsedBoxes> parseBoxFile(const std::filesystem::path& path, Settings options,
                                                const JobControl& control) {
    options.erase("image");
    options.erase("size");
    std::shared_ptr<const ParsedBoxes> parsed;
    namingErrors(path, [&] {
        constexpr std::size_t longestBlank = 64;
        Source source(path, options, control);
        Words notes;
        if (source.file.size() <= longestBlank &&
            trimmed(decodeText(source.file.head(longestBlank), notes)).empty())
            return LoadedFile{};
        source.wantsEveryImage = true;
        LoadedFile loaded = readWhole(source);
        if (loaded.kind != FileKind::Boxes && (loaded.model || loaded.tensor.size() > 0))
            fail("it was read as {}, not as boxes{}", loaded.format,
                 loaded.alternatives.empty() ? "" : "; set the option \"box_format\" to read it as boxes");
        parsed = source.parsedBoxes;
        return loaded;
    });
    return parsed;
}

LoadedFile SharedBoxFiles::load(const std::filesystem::path& path, const Settings& options,
                                const JobControl& control) {
    static constexpr std::array optionsOfAnImage{"image", "size"};
    std::pair key(path, options);
    for (const char* name : optionsOfAnImage) {
        if (options.contains(name)) key.second[name] = true;
    }
    return namingErrors(path, [&] {
        if (const auto known = files_.find(key); known != files_.end()) {
            const Parsed& parsed = known->second;
            if (parsed.failure) std::rethrow_exception(parsed.failure);
            FileOptions own = parsed.options.withValues(options);
            LoadedFile loaded = parsed.boxes->pick(own);
            own.rejectUnused(loaded.format);
            // The other readings were offered for the image that came first.
            for (Reading& reading : loaded.alternatives) {
                for (const char* name : optionsOfAnImage) {
                    if (options.contains(name)) reading.options[name] = options.at(name);
                }
            }
            return loaded;
        }
        Source source(path, options, control);
        const auto remember = [&](const std::exception_ptr& failure) {
            if (failure && !source.options.wasUsed("image")) {
                files_.emplace(key, Parsed{nullptr, source.options, failure});
            } else if (source.parsedBoxes && source.parsedBoxes->namesImages()) {
                files_.emplace(key, Parsed{source.parsedBoxes, source.options});
            }
        };
        try {
            LoadedFile loaded = readWhole(source);
            remember(nullptr);
            return loaded;
        } catch (const Error&) {
            remember(std::current_exception());
            throw;
        }
    });
}

} // namespace loupe
