#include "engine/export/file_names.h"

#include <unistr.h>

#include "engine/io/text/cells.h"

namespace loupe {

std::string safeFileName(std::string_view text) {
    constexpr std::size_t longest = 160;
    constexpr std::string_view reserved = "/\\:*?\"<>|";
    std::string name;
    while (!text.empty() && name.size() < longest) {
        ucs4_t code = 0;
        const int bytes = u8_mbtoucr(&code, reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
        const bool usable = bytes > 0 && code >= ' ' && reserved.find(text[0]) == reserved.npos &&
                            !(name.empty() && code == '.');
        name += usable ? text.substr(0, bytes) : "_";
        text.remove_prefix(usable ? bytes : 1);
    }
    return name.empty() ? "_" : name;
}

std::string UniqueNames::take(const std::string& stem, const std::string& ending) {
    std::string name = stem + ending;
    for (int number = 2; !taken_.insert(lowered(name)).second; ++number)
        name = stem + '-' + std::to_string(number) + ending;
    return name;
}

} // namespace loupe
