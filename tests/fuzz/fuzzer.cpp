#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <random>

#include "engine/io/text/cells.h"
#include "engine/op_api/op.h"
#include "kernels/error.h"
#include "tests/fuzz/targets.h"

// libFuzzer's entry points. FUZZ_TARGET names the target, and its seeds are written to the folder
// FUZZ_CORPUS.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace {

using namespace loupe;

const fuzz::Target* chosen = nullptr;

constexpr std::string_view digits = "0123456789.-";
constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz_0123456789";

Words awkwardNumbers() {
    const auto numbers = split(
        "0 1 2 3 -1 -2 8 255 65536 46341 2147483647 2147483648 -2147483648 4294967296 0.5 "
        "9223372036854775807 -9223372036854775808 18446744073709551615 1e19 1e39 1e308 "
        "-1e308 1e-45 -0.0 [] [0] [1,2147483647] [3,2] [0,65536,32767] null true \"nan\" \"-inf\"",
        " ");
    return {numbers.begin(), numbers.end()};
}

/// Members to put at the start of an object, and words to swap for others.
void addVocabulary(Words& members, Words& words) {
    for (const DTypeInfo& info : allDTypes) words.emplace_back(info.name);
    for (const Op& op : allOps()) {
        words.push_back(op.name);
        for (const FrameworkRules& rules : op.frameworks) words.push_back(rules.framework);
        for (const Attribute& attribute : op.attributes) {
            members.push_back(fmt::format(R"("{}": {}, )", attribute.name,
                                          attribute.type == AttributeType::Flag ? "true" : "1"));
            for (const Choice& choice : attribute.choices) {
                words.push_back(choice.word);
                members.push_back(fmt::format(R"("{}": "{}", )", attribute.name, choice.word));
            }
        }
    }
}

/// Changes a whole number or word, since changing bytes seldom leaves text that parses.
bool changeToken(std::string& text, std::minstd_rand& random) {
    static const Words numbers = awkwardNumbers();
    static Words members, words;
    if (words.empty()) addVocabulary(members, words);
    const auto pick = [&](const Words& from) { return from[random() % from.size()]; };

    const std::size_t from = random() % text.size();
    enum class Change { Number, Word, NewMember };
    constexpr Change inExperiments[] = {Change::Number, Change::Number, Change::Word, Change::NewMember};
    const Change change = chosen->name == "experiment" ? inExperiments[random() % 4] : Change::Number;
    if (change == Change::NewMember) {
        constexpr std::string_view opening = "\"attrs\": {";
        const std::size_t at = text.find(opening, from);
        if (at != text.npos) text.insert(at + opening.size(), pick(members));
        return at != text.npos;
    }
    const bool isWord = change == Change::Word;
    constexpr std::string_view beforeWord = ": \"";
    const std::size_t at = isWord ? text.find(beforeWord, from) : text.find_first_of(digits, from);
    if (at == text.npos) return false;
    const std::size_t start = isWord ? at + beforeWord.size() : at;
    text.replace(start, text.find_first_not_of(isWord ? letters : digits, start) - start,
                 pick(isWord ? words : numbers));
    return true;
}

} // namespace

extern "C" int LLVMFuzzerInitialize(int*, char***) {
    fuzz::useSmallBudget();
    const char* name = std::getenv("FUZZ_TARGET");
    const auto found = std::ranges::find(fuzz::targets(), name ? name : "", &fuzz::Target::name);
    if (found == fuzz::targets().end()) {
        fmt::print(stderr, "{}\n", unknownWord("target", name ? name : "", namesOf(fuzz::targets())));
        std::exit(2);
    }
    chosen = &*found;
    if (const char* corpus = std::getenv("FUZZ_CORPUS")) {
        int count = 0;
        for (const std::string& seed : chosen->seeds())
            std::ofstream(fmt::format("{}/seed-{}", corpus, count++), std::ios::binary) << seed;
    }
    return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                               unsigned seed) {
    std::minstd_rand random(seed);
    std::string text(data, data + size);
    const bool byToken = size > 0 && random() % 4 < (chosen->name == "experiment" ? 3U : 1U);
    if (!byToken || !changeToken(text, random) || text.size() > room)
        return LLVMFuzzerMutate(data, size, room);
    std::ranges::copy(text, data);
    return text.size();
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    chosen->feed({reinterpret_cast<const char*>(data), size});
    return 0;
}
