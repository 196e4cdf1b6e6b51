#include "engine/analysis/relations/relation.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/io/json.h"

namespace loupe {
namespace {

std::string phrasesOf(const Relations& links) {
    Words phrases;
    for (const Relation& link : links) phrases.push_back(link.phrase);
    return fmt::format("{}", fmt::join(phrases, ", then "));
}

} // namespace

std::string RelationChain::sentence(std::string_view here, std::string_view there) const {
    if (empty()) return {};
    return fmt::format("{} is {} {}.", startsThere ? here : there, startsThere ? there : here,
                       phrasesOf(links));
}

std::string RelationChain::sentenceAbout(const Reference& ours, std::string_view there) const {
    const char* yours = startsThere ? "your result" : "Your result";
    return sentence((startsThere ? "Our " : "our ") + ours.text(), there.empty() ? yours : there);
}

std::string RelationChain::reasons() const {
    Words sentences;
    for (const Relation& link : links) sentences.push_back(link.because);
    if (!remark.empty()) sentences.push_back(remark);
    return fmt::format("{}", fmt::join(sentences, " "));
}

Amendment RelationChain::mendAt(const Reference& reference) const {
    // An extra output has no name of its own for new steps to take over.
    if (startsThere || (write && !reference.output.empty())) return {};
    Amendment mend{settings};
    Relations written = links;
    std::erase_if(written, [](const Relation& link) { return !link.write; });
    if (write) mend.insertions.push_back({reference.name, {}, phrasesOf(written), write});
    return mend;
}

std::string relationsJson(const RelationChain& chain) {
    Words objects;
    for (const Relation& link : chain.links) {
        std::string numbers;
        for (const auto& [name, value] : link.numbers)
            numbers += fmt::format("{}: {}, ", jsonString(name), settingJson(value));
        objects.push_back(fmt::format(
            R"({{"kind": "{}", {}"applied_to": "{}", "phrase": {}, "because": {}}})", link.kind, numbers,
            chain.startsThere ? "there" : "here", jsonString(link.phrase), jsonString(link.because)));
    }
    return fmt::format("[{}]", fmt::join(objects, ",\n  "));
}

std::string numbersText(const std::vector<double>& numbers) {
    constexpr std::size_t mostListed = 6;
    const bool isEven = std::ranges::min(numbers) == std::ranges::max(numbers);
    Words texts;
    for (std::size_t i = 0; i < (isEven ? 1 : std::min(numbers.size(), mostListed)); ++i)
        texts.push_back(fmt::format("{}{:.6g}", numbers[i] < 0 ? "−" : "", std::abs(numbers[i])));
    if (isEven) return texts.front();
    return fmt::format("({}{})", fmt::join(texts, ", "), numbers.size() > mostListed ? ", …" : "");
}

} // namespace loupe
