#include "engine/graph/view_state.h"

namespace loupe {
namespace {

constexpr std::string_view allFrameworksWord = "all";
constexpr std::string_view inputMark = "input:";
constexpr std::string_view fileMark = "file:";

} // namespace

const Words& viewNames() {
    static const Words names{"before-after", "output", "why", "gradient", "difference"};
    return names;
}

ComparedWith parseComparedWith(std::string_view text) {
    if (text == allFrameworksWord) return WithAllFrameworks{};
    if (text.starts_with(inputMark)) return WithInput{std::string(text.substr(inputMark.size()))};
    if (text.starts_with(fileMark)) return WithFile{text.substr(fileMark.size())};
    if (text.find('=') == text.npos && text.find_first_of("./") != text.npos) return WithFile{text};
    return WithVariation{std::string(text)};
}

std::string comparedWithText(const ComparedWith& with) {
    if (const auto* input = std::get_if<WithInput>(&with)) return std::string(inputMark) + input->name;
    if (const auto* file = std::get_if<WithFile>(&with))
        return std::string(fileMark) + file->path.generic_string();
    if (const auto* variation = std::get_if<WithVariation>(&with)) return variation->text;
    return std::string(allFrameworksWord);
}

} // namespace loupe
