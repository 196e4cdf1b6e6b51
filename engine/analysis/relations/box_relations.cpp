#include "engine/analysis/relations/box_relations.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/analysis/relations/box_placings.h"
#include "engine/analysis/relations/class_maps.h"
#include "engine/analysis/relations/decimals.h"
#include "engine/analysis/relations/value_fits.h"

namespace loupe {
namespace relations {
namespace {

/// Pairing is quadratic, so only the best so many of each side take part.
constexpr std::size_t mostPaired = 500;
/// Two runs of a detector put one object this close, and give it scores no further apart than this.
constexpr double closeOverlap = 0.85, closeScores = 0.05;

using Boxes = std::vector<BoxRecord>;
/// Ours comes first.
using BoxPairs = std::vector<std::pair<BoxRecord, BoxRecord>>;

Boxes bestOf(const BoxSet& set) {
    Boxes boxes = set.boxes;
    std::erase_if(boxes, [](const BoxRecord& box) { return std::isnan(box.score); });
    std::ranges::stable_sort(boxes, std::greater{}, &BoxRecord::score);
    boxes.resize(std::min(boxes.size(), mostPaired));
    return boxes;
}

class BoxRelater {
public:
    BoxRelater(const RelatedBoxes& ours, const RelatedBoxes& theirs) : ours_(ours), theirs_(theirs) {
        for (const BoxRecord& box : here_) ourEdges_.add(box.corners);
        for (const BoxRecord& box : there_) theirEdges_.add(box.corners);
    }

    RelationChain run() const {
        if (here_.empty() || there_.empty()) return {};
        const BoxPairs overlapping = pairedBy([](const BoxRecord& our, const BoxRecord& their) {
            return overlapOf(our.corners, their.corners) - 0.5;
        });
        // Whole numbers may be exact, so a shift by one is looked for before it is put down to rounding.
        for (const double share : {0.25, 1.0}) {
            const double slack = share * theirs_.boxSlack;
            for (const Placing& placing : placingsFor(pairings(overlapping), share * ours_.boxSlack, slack)) {
                const BoxPairs pairs = pairedBy([&](const BoxRecord& our, const BoxRecord& their) {
                    return placing.slack + slack - misplacement(placing, our, their);
                });
                if (areEnough(pairs)) return withLabels(placing.links, pairs, true);
            }
        }
        return areEnough(overlapping) ? withLabels({}, overlapping, false) : RelationChain{};
    }

private:
    bool haveScores() const { return ours_.set.hasScores && theirs_.set.hasScores; }
    bool areEnough(const BoxPairs& pairs) const {
        return 5 * pairs.size() >= 4 * std::min(here_.size(), there_.size());
    }

    /// Pairs those with the most merit first. A merit below 0 makes no pair, and equals go by their order.
    template <class Merit>
    BoxPairs pairedBy(Merit merit) const {
        std::vector<std::tuple<double, std::size_t, std::size_t>> offers;
        for (std::size_t our = 0; our < here_.size(); ++our) {
            for (std::size_t their = 0; their < there_.size(); ++their) {
                if (const double own = merit(here_[our], there_[their]); own >= 0)
                    offers.emplace_back(-own, our, their);
            }
        }
        std::ranges::sort(offers);
        std::vector<bool> oursTaken(here_.size()), theirsTaken(there_.size());
        BoxPairs pairs;
        for (const auto& [demerit, our, their] : offers) {
            if (oursTaken[our] || theirsTaken[their]) continue;
            oursTaken[our] = theirsTaken[their] = true;
            pairs.emplace_back(here_[our], there_[their]);
        }
        return pairs;
    }

    double misplacement(const Placing& placing, const BoxRecord& our, const BoxRecord& their) const {
        const Corners placed = placing.apply(our.corners);
        double worst = 0;
        int clipped = 0;
        for (std::size_t i = 0; i < placed.size(); ++i) {
            const double beyond = placed[i] - their.corners[i];
            const bool isClipped =
                beyond < 0 ? theirEdges_.isLow(their.corners[i]) || ourEdges_.isHigh(our.corners[i], i)
                           : theirEdges_.isHigh(their.corners[i], i) || ourEdges_.isLow(our.corners[i]);
            if (std::isnan(beyond)) return INFINITY;
            // A box cut on every side would match anything.
            if (!isClipped || std::abs(beyond) <= theirs_.boxSlack || ++clipped > 2)
                worst = std::max(worst, std::abs(beyond));
        }
        return worst;
    }

    /// Boxes that were moved keep their scores, or at least their rank or their row.
    std::vector<CornerPairs> pairings(const BoxPairs& overlapping) const {
        CornerPairs byOverlap, byScore, byRank, byRow;
        for (const auto& [our, their] : overlapping) byOverlap.emplace_back(our.corners, their.corners);
        const auto scoresLike = [&](double score) {
            return [=, this](const BoxRecord& box) {
                return std::abs(box.score - score) <= ours_.scoreSlack + theirs_.scoreSlack;
            };
        };
        for (const BoxRecord& their : there_) {
            if (haveScores() && std::ranges::count_if(here_, scoresLike(their.score)) == 1 &&
                std::ranges::count_if(there_, scoresLike(their.score)) == 1)
                byScore.emplace_back(std::ranges::find_if(here_, scoresLike(their.score))->corners,
                                     their.corners);
        }
        for (std::size_t i = 0; i < std::min(here_.size(), there_.size()); ++i) {
            byRank.emplace_back(here_[i].corners, there_[i].corners);
            byRow.emplace_back(ours_.set.boxes[i].corners, theirs_.set.boxes[i].corners);
        }
        return {byScore, byOverlap, byRank, byRow};
    }

    /// Adds the link that renumbers classes, if one is needed, and drops the pairs that do not follow it.
    void relateClasses(Relations& links, BoxPairs& pairs) const {
        const ClassNames &ourNames = ours_.set.classNames, &theirNames = theirs_.set.classNames;
        if (!ours_.set.hasClasses || !theirs_.set.hasClasses) return;
        std::vector<ClassMap> maps{{.apply = std::identity{}}};
        if (!theirNames.empty()) {
            // The numbers of named classes may only be the order in which a file first mentions them.
            const auto nameIn = [](const ClassNames& names, Index id) {
                return names.contains(id) ? names.at(id) : "";
            };
            if (!ourNames.empty())
                std::erase_if(pairs, [&](const auto& pair) {
                    return nameIn(ourNames, pair.first.classId) != nameIn(theirNames, pair.second.classId);
                });
            return;
        }
        std::ranges::copy(usualClassMaps(), std::back_inserter(maps));
        std::set<Index> classes;
        for (const auto& [our, their] : pairs) classes.insert(our.classId);
        if (classes.size() > 2)
            maps.push_back(classOffset(pairs.front().second.classId - pairs.front().first.classId));
        const auto follows = [](const ClassMap& map) {
            return [&map](const auto& pair) { return map.apply(pair.first.classId) == pair.second.classId; };
        };
        const auto best = std::ranges::max_element(
            maps, {}, [&](const ClassMap& map) { return std::ranges::count_if(pairs, follows(map)); });
        std::erase_if(pairs, std::not_fn(follows(*best)));
        if (best != maps.begin()) links.push_back(best->relation);
    }

    std::optional<Relation> rescoring(const BoxPairs& pairs, bool inPlace) const {
        Pairs scores{.shape = {std::ssize(pairs)}};
        double rise = 0, fall = 0;
        for (const auto& [our, their] : pairs) {
            if (!inPlace && overlapOf(our.corners, their.corners) < closeOverlap) return std::nullopt;
            scores.list.push_back(
                {our.score, their.score, ours_.scoreSlack, theirs_.scoreSlack, std::ssize(scores.list)});
            rise = std::max(rise, their.score - our.score);
            fall = std::max(fall, our.score - their.score);
        }
        const double allowed = inPlace ? ours_.scoreSlack + theirs_.scoreSlack : closeScores;
        if (!haveScores() || std::max(rise, fall) <= allowed) return std::nullopt;

        std::set<double> levels;
        for (const auto& [our, their] : pairs) levels.insert(their.score);
        if (pairs.size() > 2 * levels.size() + 2 && levels.size() <= 3)
            return Relation{"rescored",
                            fmt::format("with every score at {:.4g}", fmt::join(levels, " or ")),
                            "Scores end up on so few levels when int8 gives them one scale with the "
                            "coordinates, or when they are made whole numbers.",
                            {{"levels", std::vector(levels.begin(), levels.end())}}};
        std::optional<Relation> known = functionThrough(scores);
        if (const auto affine = known || pairs.size() < 4 ? std::nullopt : affineThrough(scores))
            known = affineRelation(*affine, scores);
        if (known) {
            known->kind = "rescored";
            known->phrase = "with each score " + known->phrase;
            if (known->numbers.contains("scale"))
                known->because = "One side gives its scores in other units, such as per cent.";
            return known;
        }
        const bool isOneWay = std::min(rise, fall) <= allowed;
        return Relation{"rescored",
                        fmt::format("with scores that are {} by up to {:.3g}",
                                    !isOneWay     ? "different"
                                    : rise > fall ? "higher"
                                                  : "lower",
                                    std::max(rise, fall)),
                        isOneWay
                            ? "The lower scores may have a factor that the others leave out, such as "
                              "objectness, or Soft-NMS may have lowered them."
                            : "The boxes agree, so the difference lies in how their scores are worked out.",
                        {{"largest_rise", rise}, {"largest_fall", fall}}};
    }

    RelationChain withLabels(Relations links, BoxPairs pairs, bool inPlace) const {
        relateClasses(links, pairs);
        if (!areEnough(pairs)) return {};
        if (const auto rescored = rescoring(pairs, inPlace)) links.push_back(*rescored);
        if (links.empty() || links.size() > RelationChain::longest) return {};
        RelationChain chain{links};
        if (pairs.size() < std::max(ours_.set.boxes.size(), theirs_.set.boxes.size()))
            chain.remark = fmt::format("That holds for {}, of {} here and {} there.",
                                       counted(std::ssize(pairs), "box", "boxes"), grouped(ours_.set.size()),
                                       grouped(theirs_.set.size()));
        if (!inPlace)
            chain.remark += std::string(chain.remark.empty() ? "" : " ") +
                            "The boxes overlap their partners, but are not equal to them.";
        return chain;
    }

    const RelatedBoxes &ours_, &theirs_;
    const Boxes here_ = bestOf(ours_.set), there_ = bestOf(theirs_.set);
    ClippedEdges ourEdges_, theirEdges_;
};

} // namespace
} // namespace relations

RelatedBoxes asRounded(BoxSet set) {
    // Runtimes and processors differ by these shares of a coordinate and a score.
    constexpr double coordinateError = 3e-5, scoreError = 1e-4;
    std::vector<double> corners, sizes, scores;
    double largest = 0, best = 0;
    for (const BoxRecord& box : set.boxes) {
        std::ranges::copy(box.corners, std::back_inserter(corners));
        std::ranges::copy(writtenAs(box.corners, "cxcywh"), std::back_inserter(sizes));
        scores.push_back(box.score);
        for (const double corner : box.corners)
            largest = std::isfinite(corner) ? std::max(largest, std::abs(corner)) : largest;
        best = std::isfinite(box.score) ? std::max(best, std::abs(box.score)) : best;
    }
    // Whole numbers may have been truncated, and a corner may be the sum of two rounded numbers.
    const double step = std::max(decimalStepOf(corners), decimalStepOf(sizes)),
                 scoreStep = decimalStepOf(scores);
    return {std::move(set), coordinateError * largest + (step < largest / 8 ? step : 0),
            scoreError * best + (scoreStep < best / 10 ? scoreStep / 2 : 0)};
}

RelationChain relateBoxes(const RelatedBoxes& ours, const RelatedBoxes& theirs) {
    return relations::BoxRelater(ours, theirs).run();
}

} // namespace loupe
