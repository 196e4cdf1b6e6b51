#include <fmt/format.h>

#include "engine/analysis/diagnose/diagnose.h"
#include "engine/analysis/quoting.h"
#include "engine/io/json.h"

// These print a diagnosis for a terminal and for a script.
namespace loupe {
namespace {

std::string matchText(const DiagnosisMatch& match) {
    Words changes;
    if (!match.settings.empty()) changes.push_back(changesAsFlags(match.settings));
    for (const Insertion& insertion : match.insertions) changes.push_back(insertion.text());
    if (changes.empty()) changes.emplace_back("(no change)");
    return fmt::format("\n{}\n  {}\n", fmt::join(changes, "\n"), match.because);
}

std::string matchJson(const DiagnosisMatch& match) {
    return fmt::format(R"({{"set": {}, "add": {}, "because": {}}})", changesJson(match.settings),
                       insertionsJson(match.insertions), jsonString(match.because));
}

} // namespace

std::string Diagnosis::headline() const {
    if (cannotTellApart())
        return fmt::format("{} settings reproduce your result, and this input cannot tell them apart.",
                           matches.size());
    if (!matches.empty())
        return matches[0].amendment().empty() ? "Your result is this experiment's."
               : matches[0].insertions.empty() && matches[0].settings.size() == 1
                   ? "One setting reproduces your result."
                   : "These changes reproduce your result.";
    return fmt::format(
        "Nothing matches your result, in {}{}. {}", counted(trials, "trial"),
        triedAllPairs ? "" : "; there were too many combinations to try them all",
        !nearest ? (relations.empty() ? "Nothing comes near it either." : "It is related to ours, though.")
        : nearest->amendment().empty() ? "The experiment as it is came nearest:"
                                       : "This came nearest:");
}

std::string diagnosisText(const Diagnosis& diagnosis) {
    std::string text = diagnosis.headline() + '\n';
    for (const DiagnosisMatch& match : diagnosis.matches) text += matchText(match);
    if (diagnosis.nearest) text += matchText(*diagnosis.nearest);
    const RelationChain& chain = diagnosis.relations;
    if (!chain.empty() && diagnosis.matches.empty())
        text += fmt::format("\n{}\n  {}\n", chain.sentenceAbout(diagnosis.subject), chain.reasons());
    for (const std::string& note : diagnosis.notes) text += fmt::format("\nnote: {}\n", note);
    return text;
}

std::string diagnosisJson(const Diagnosis& diagnosis) {
    Words matches;
    for (const DiagnosisMatch& match : diagnosis.matches) matches.push_back(matchJson(match));
    return fmt::format(
        "{{\"matches\": [{}],\n \"nearest\": {},\n \"message\": {},\n \"cannot_tell_apart\": {}, \"trials\": "
        "{}, \"tried_all_pairs\": {}, \"notes\": {},\n \"relations\": {}}}\n",
        fmt::join(matches, ",\n  "), diagnosis.nearest ? matchJson(*diagnosis.nearest) : "null",
        jsonString(diagnosis.headline()), diagnosis.cannotTellApart(), diagnosis.trials,
        diagnosis.triedAllPairs, textsJson(diagnosis.notes), relationsJson(diagnosis.relations));
}

} // namespace loupe
