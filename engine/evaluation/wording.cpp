#include "engine/evaluation/wording.h"

namespace loupe::evaluation {
namespace {

template <std::size_t count>
std::string talliesText(std::string_view heading, const std::array<Tally, count>& tallies,
                        const std::array<ErrorWords, count>& words) {
    std::string text;
    for (std::size_t i = 0; i < count; ++i) {
        if (tallies[i].count > 0)
            text += fmt::format("  {:<16}{:>9}  {:>14}\n", words[i].key, grouped(tallies[i].count),
                                gainText(tallies[i].gain));
    }
    return text.empty() ? text
                        : fmt::format("\n{:<18}{:>9}  {:>14}\n{}", heading, "count", "AP50 if mended", text);
}

std::string causeText(const Miss& miss, const ClassMatch& classes) {
    if (!miss.candidate) return "No box of its class overlaps it by 0.5.";
    const Candidate& box = *miss.candidate;
    const std::string found =
        fmt::format("with a score of {:.3f} and an IoU of {:.2f}", box.score, miss.overlap);
    switch (miss.cause) {
        case Cause::BelowThreshold:
            return fmt::format("A candidate lies on it, {}, but scores too little.", found);
        case Cause::Suppressed: return fmt::format("A candidate lies on it, {}, but NMS removes it.", found);
        case Cause::CutByLimit:
            return fmt::format("A candidate lies on it, {}, but {} cuts it off.", found,
                               miss.detection ? "COCO's limit of 100 boxes" : "a limit on boxes");
        case Cause::SharedBox:
            return fmt::format("A box lies on it, {}, but counts for another object.", found);
        case Cause::WrongClass:
            return fmt::format("A box lies on it, {}, but its class is {}.", found,
                               classes.nameOfDetected(box.classId));
        default:
            return fmt::format("The nearest box of its class, {}, is short of the 0.5 that counts.", found);
    }
}

std::string twelveText(const CocoNumbers& coco) {
    const auto at = [&](std::size_t i) { return scoreText(coco.values[i]); };
    return fmt::format(
        "AP    {:<5}   AP50 {:<5}   AP75 {:<5}   small {:<5}   medium {:<5}   large {}\n"
        "AR100 {:<5}   AR1  {:<5}   AR10 {:<5}   small {:<5}   medium {:<5}   large {}\n",
        at(0), at(1), at(2), at(3), at(4), at(5), at(8), at(6), at(7), at(9), at(10), at(11));
}

std::string worstClassesText(const Score& score) {
    constexpr std::size_t mostListed = 8;
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < score.byClass.size(); ++place) {
        if (score.byClass[place].counts.missed() > 0) places.push_back(place);
    }
    if (score.byClass.size() < 2 || places.empty()) return {};
    std::ranges::stable_sort(places, std::greater{},
                             [&](std::size_t place) { return score.byClass[place].counts.missed(); });
    places.resize(std::min(places.size(), mostListed));
    std::string text =
        fmt::format("\n{:<18}{:>9}{:>9}{:>9}{:>8}\n", "Most missed", "objects", "missed", "spurious", "AP");
    for (const std::size_t place : places) {
        const auto& [counts, ap, ap50, curves] = score.byClass[place];
        text += fmt::format("  {:<16}{:>9}{:>9}{:>9}{:>8}\n", printable(score.classes.table[place].name),
                            grouped(counts.objects), grouped(counts.missed()), grouped(counts.spurious),
                            scoreText(ap));
    }
    return text;
}

std::string objectsText(std::string_view heading, const Score& score,
                        const std::vector<std::size_t>& places) {
    constexpr std::size_t mostListed = 10;
    std::string text = places.empty() ? "" : fmt::format("{}\n", heading);
    for (std::size_t i = 0; i < std::min(places.size(), mostListed); ++i) {
        const Miss& miss = score.missed[places[i]];
        text +=
            fmt::format("  {}: {} (label {}), {}\n", printable(score.truth->nameOf(miss.image).shown()),
                        printable(score.classNameOf(miss.object)), miss.object.id, wordsOf(miss.cause).key);
    }
    if (places.size() > mostListed)
        text += fmt::format("  and {} more, which --json lists\n",
                            grouped(static_cast<Index>(places.size() - mostListed)));
    return text;
}

std::string sweepTable(const Evaluation& evaluation) {
    std::string text =
        fmt::format("\n{}\n{:>10}{:>8}{:>8}{:>11}{:>8}{:>8}\n", printable(evaluation.sweptSetting), "value",
                    "AP", "AP50", "precision", "recall", "F1");
    for (const auto& [value, coco, counts, failed] : evaluation.sweep)
        text += fmt::format("{:>10.4g}{:>8}{:>8}{:>11.3f}{:>8.3f}{:>8.3f}{}\n", value, scoreText(coco.ap()),
                            scoreText(coco.ap50()), counts.precision(), counts.recall(), counts.f1(),
                            failed > 0 ? "  " + counted(failed, "image") + " failed" : "");
    return text + sweepText(evaluation) + '\n';
}

} // namespace

std::string scoreText(double value) {
    return value < 0 ? "–" : fmt::format("{:.3f}", value);
}

std::string gainText(double value) {
    return fmt::format("{:+.3f}", std::abs(value) < 5e-4 ? 0 : value);
}

std::string missText(const Miss& miss, const ClassMatch& classes) {
    const bool isTaken = miss.takenFor && miss.cause != Cause::WrongClass;
    return causeText(miss, classes) +
           (isTaken ? fmt::format(" Another box calls it {}.", classes.nameOfDetected(*miss.takenFor)) : "");
}

std::string spuriousText(const Spurious& spurious, const std::vector<Object>& objects,
                         const ClassMatch& classes) {
    if (spurious.kind == SpuriousKind::Background) return std::string(wordsOf(spurious.kind).meaning);
    const std::string& name = classes.table[classes.placeOfLabel(objects[spurious.object].classId)].name;
    return fmt::format("It has an IoU of {:.2f} with an object labelled {}, {}.", spurious.overlap, name,
                       spurious.kind == SpuriousKind::Duplicate    ? "which a better box already found"
                       : spurious.kind == SpuriousKind::WrongClass ? "which is another class"
                                                                   : "short of the 0.5 that counts");
}

std::string headlineOf(const Score& score) {
    return fmt::format("The detector finds {} of {} in {}, with {}.", grouped(score.counts.found),
                       counted(score.counts.objects, "object"), counted(score.images, "image"),
                       counted(score.counts.spurious, "spurious box", "spurious boxes"));
}

std::string comparisonText(const Evaluation& evaluation) {
    if (!evaluation.there) return {};
    const bool someFailed = !evaluation.here.failed.empty() || !evaluation.there->failed.empty();
    return fmt::format("With {}, AP goes from {} to {}. It loses {} and gains {}{}.", evaluation.thereTitle,
                       scoreText(evaluation.here.coco.ap()), scoreText(evaluation.there->coco.ap()),
                       counted(std::ssize(evaluation.lost), "object"), grouped(std::ssize(evaluation.gained)),
                       someFailed ? ", in the images that both sides ran" : "");
}

std::string sweepText(const Evaluation& evaluation) {
    const SweepPoint *byAp = evaluation.bestByAp(), *byF1 = evaluation.bestByF1();
    if (!byAp || !byF1) return evaluation.sweep.empty() ? "" : "No value finds any object.";
    return fmt::format(
        "AP is best at {:.4g}, with {}. F1, which balances precision and recall, is best at {:.4g}, with "
        "{:.3f}.",
        byAp->value, scoreText(byAp->coco.ap()), byF1->value, byF1->counts.f1());
}

Words failuresText(const Evaluation& evaluation) {
    Words lines;
    const auto errorIn = [](const Score& score, std::size_t image) {
        return score.outputs.images[image] ? score.outputs.images[image]->error : "";
    };
    for (const std::size_t image : evaluation.here.failed)
        lines.push_back(evaluation.truth().nameOf(image).shown() + ": " + errorIn(evaluation.here, image));
    for (const std::size_t image : evaluation.there ? evaluation.there->failed : std::vector<std::size_t>{}) {
        if (errorIn(*evaluation.there, image) != errorIn(evaluation.here, image))
            lines.push_back(fmt::format("{}, with {}: {}", evaluation.truth().nameOf(image).shown(),
                                        evaluation.thereTitle, errorIn(*evaluation.there, image)));
    }
    return lines;
}

std::string evaluationText(const Evaluation& evaluation) {
    const Score& here = evaluation.here;
    std::string text = twelveText(here.coco) + headlineOf(here) + '\n';
    if (!here.failed.empty())
        text += fmt::format("{} failed, which counts as finding nothing there.\n",
                            counted(std::ssize(here.failed), "image"));
    text += talliesText("Missed", here.causes, causeWords) +
            talliesText("Spurious", here.kinds, spuriousWords) + worstClassesText(here);
    if (evaluation.there)
        text += '\n' + printable(comparisonText(evaluation)) + '\n' + twelveText(evaluation.there->coco) +
                objectsText("Lost, with the cause there", *evaluation.there, evaluation.lost) +
                objectsText("Gained, with the cause here", here, evaluation.gained);
    if (!evaluation.sweep.empty()) text += sweepTable(evaluation);
    const auto& [findings, notes] = evaluation.remarks;
    if (!findings.empty() || !notes.empty()) text += '\n';
    for (const auto& [code, message, rule] : findings)
        text += fmt::format("▲ {}: {}{}\n", code, printable(message),
                            rule.empty() ? "" : " Try --classes=" + rule + '.');
    for (const std::string& note : notes) text += printable(note) + '\n';
    return text;
}

} // namespace loupe::evaluation
