#include "engine/io/text/encoding.h"

#include <iconv.h>
#include <simdjson.h>
#include <uninorm.h>

#include <algorithm>

#include "kernels/error.h"

namespace loupe::io {
namespace {

using namespace std::string_view_literals;

/// Returns the name of a 16- or 32-bit encoding, or null for any other.
const char* wideEncoding(std::string_view bytes) {
    if (bytes.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
    if (bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
    if (bytes.starts_with("\xFF\xFE")) return "UTF-16LE";
    if (bytes.starts_with("\xFE\xFF")) return "UTF-16BE";

    // With no byte order mark, UTF-16 shows as mostly ASCII with a zero beside each character.
    const std::string_view head = bytes.substr(0, 4096);
    for (const int low : {0, 1}) {
        std::size_t ascii = 0;
        for (std::size_t i = 0; i + 1 < head.size(); i += 2) {
            ascii += head[i + 1 - low] == 0 && head[i + low] >= '\t' && head[i + low] <= '~';
        }
        if (ascii >= 8 && ascii * 20 >= head.size() * 9) return low == 0 ? "UTF-16LE" : "UTF-16BE";
    }
    return nullptr;
}

bool isControl(unsigned char byte) {
    // DOS programs end a file with 0x1A.
    return byte < '\t' || (byte > '\r' && byte < ' ' && byte != 0x1A);
}

} // namespace

std::string recoded(std::string_view bytes, const char* from, const char* to) {
    iconv_t opened = iconv_open(to, from);
    if (reinterpret_cast<std::intptr_t>(opened) == -1) fail("this system cannot convert {} to {}", from, to);
    const std::unique_ptr<void, decltype(&iconv_close)> converter(opened, iconv_close);
    std::string text;
    char* input = const_cast<char*>(bytes.data());
    for (std::size_t left = bytes.size(); left > 0;) {
        char piece[4096];
        char* output = piece;
        std::size_t room = sizeof piece;
        if (iconv(opened, &input, &left, &output, &room) == std::size_t(-1) && errno != E2BIG) {
            fail("the text is {} {} at byte {}", errno == EINVAL ? "cut short in" : "not valid", from,
                 bytes.size() - left);
        }
        text.append(piece, output);
    }
    return text;
}

bool looksLikeText(std::string_view head) {
    if (wideEncoding(head)) return true;
    // Floats can be free of control bytes too, but are far from ASCII.
    const auto ascii = std::ranges::count_if(head, [](unsigned char byte) { return byte < 0x80; });
    const bool legible = ascii * 4 >= std::ssize(head) * 3 ||
                         simdjson::validate_utf8(head.substr(0, head.find_last_of(" ,;\t\r\n")));
    // A file with a stray control byte still counts as text, which gets a better message than raw bytes.
    return legible && std::ranges::none_of(head.substr(0, 8), isControl) &&
           std::ranges::count_if(head, isControl) * 50 <= std::ssize(head);
}

std::string decodeText(std::string bytes, Words& notes) {
    const char* encoding = wideEncoding(bytes);
    if (!encoding && bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
    if (!encoding && !simdjson::validate_utf8(bytes)) encoding = "Windows-1252";
    if (encoding) {
        bytes = recoded(bytes, encoding, "UTF-8");
        notes.push_back(fmt::format("{} text", encoding));
    }
    while (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
    if (bytes.ends_with('\x1A')) bytes.pop_back();
    return bytes;
}

std::string canonicalName(std::string_view name) {
    std::size_t length = 0;
    const std::unique_ptr<std::uint8_t, decltype(&std::free)> composed(
        u8_normalize(UNINORM_NFC, reinterpret_cast<const std::uint8_t*>(name.data()), name.size(), nullptr,
                     &length),
        std::free);
    std::string text(composed ? std::string_view(reinterpret_cast<const char*>(composed.get()), length)
                              : name);
    for (std::size_t at = 0; (at = text.find("\u00A0", at)) != text.npos;) text.replace(at, 2, " ");
    return text;
}

} // namespace loupe::io
