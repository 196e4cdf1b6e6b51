#include "engine/analysis/relations/tensor_relations.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/analysis/relations/chain_runner.h"
#include "engine/analysis/relations/resizes.h"
#include "engine/analysis/relations/translations.h"
#include "engine/analysis/relations/value_fits.h"
#include "engine/analysis/relations/whole_tensor_guesses.h"

namespace loupe {
namespace relations {
namespace {

/// Most layouts fail on this many pairs already.
constexpr std::size_t screenedPairs = 192;
/// Running a chain on every element is the costly part.
constexpr int mostConfirmations = 16;
/// Resizes of one picture are less unlike than this, even those of noise.
constexpr double mostUnlikeResizes = 0.6;

Relations operator+(Relations first, const Relations& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

int fittedIn(const Relations& links) {
    int fitted = 0;
    for (const Relation& link : links) fitted += link.fitted;
    return fitted;
}

/// Returns the share of the target's variance that a line for each colour leaves unexplained.
double unexplainedShare(const Pairs& pairs) {
    const auto colours = std::ranges::min_element(pairs.shape);
    const bool hasColours = pairs.shape.size() > 2 && *colours <= mostColours;
    double total = 0, explained = 0;
    for (const auto& slice : pairs.slices(
             hasColours ? std::optional<std::size_t>(colours - pairs.shape.begin()) : std::nullopt)) {
        double source = 0, target = 0, sourceSpread = 0, targetSpread = 0, shared = 0;
        for (const Pair& pair : slice) {
            source += pair.source / static_cast<double>(slice.size());
            target += pair.target / static_cast<double>(slice.size());
        }
        for (const Pair& pair : slice) {
            sourceSpread += (pair.source - source) * (pair.source - source);
            targetSpread += (pair.target - target) * (pair.target - target);
            shared += (pair.source - source) * (pair.target - target);
        }
        total += targetSpread;
        if (sourceSpread > 0) explained += shared * shared / sourceSpread;
    }
    return total > 0 ? std::max(0.0, 1 - explained / total) : 1;
}

/// Looks for the shortest chain from one tensor to another.
class ChainSearch {
public:
    /// Only chains of at most `longest` links count.
    ChainSearch(const Executor& executor, const RelatedTensor& source, const RelatedTensor& target,
                std::size_t longest, const std::stop_token& stop)
        : source_(source.tensor.reshaped(squeezed(source.tensor.shape()))),
          target_(source, target, stop),
          runner_(executor, source.tensor, target_, target.tensor.shape(), stop),
          longest_(longest),
          stop_(stop) {}

    /// Returns whether the two are equal but for rounding, which leaves nothing more to find.
    bool agreeAsTheyAre() {
        if (source_.shape() != shape()) return false;
        const Pairs pairs = target_.pairedWith(source_, shape(), std::identity{});
        if (valueChains(pairs, 0).empty()) return false;
        if (const auto narrowing = narrowingThrough(pairs)) candidates_.push_back({*narrowing});
        confirmShortest();
        return !found_.empty() || runner_.confirms({});
    }

    RelationChain run() {
        if (!target_.rulesOutChance(0)) return {};
        addLayouts(source_, {});
        confirmShortest();
        for (const Relation& guess : wholeTensorGuesses(source_, target_.tensor)) {
            const std::optional<Tensor> after = longest_ > 0 ? runner_.partialResult({guess}) : std::nullopt;
            if (after) addLayouts(*after, {guess});
            confirmShortest();
        }
        if (longest_ > 0) addTranslations(source_, {});
        confirmShortest();
        if (longest_ > 0) tryResizes();
        return result();
    }

    RelationChain result() const {
        return found_.empty() ? RelationChain{}
                              : RelationChain{.links = found_, .write = runner_.recipeOf(found_)};
    }

private:
    const Shape& shape() const { return target_.tensor.shape(); }

    std::vector<Relations> valueChainsFor(const Tensor& source, const Relations& first, const Shape& frame,
                                          const std::function<Index(Index)>& sourceAt,
                                          std::size_t moves) const {
        if (first.size() + moves > longest_) return {};
        throwIfCancelled(stop_);
        const std::size_t room = longest_ - first.size() - moves;
        const double slack = first.empty() ? 0 : first.front().outputSlack;
        Pairs screened = target_.pairedWith(source, frame, sourceAt, screenedPairs, slack);
        // Levels are those of all pairs, so a few may show too little to fit.
        if (valueChains(screened, room).empty() && !(screened.levels && unexplainedShare(screened) < 0.01))
            return {};
        return valueChains(target_.pairedWith(source, frame, sourceAt, SIZE_MAX, slack), room);
    }

    /// `first` made `source` from the tensor that the search starts at.
    void addLayouts(const Tensor& source, const Relations& first) {
        for (const Layout& layout : layoutsBetween(source.shape(), shape())) {
            for (const Relations& values :
                 valueChainsFor(source, first, layout.result, layout.locator(), layout.length()))
                candidates_.push_back(first + layout.links(source.shape(), shape()) + values);
            if (layout.length() == 0) confirmShortest();
        }
    }

    void addTranslations(const Tensor& source, const Relations& first) {
        for (const Translation& moved :
             translationsBetween(source, target_.tensor, content_, first.empty(), stop_)) {
            const auto sourceAt = moved.layout.locator(shape(), moved.offset);
            for (const Relations& values :
                 valueChainsFor(source, first, shape(), sourceAt, moved.layout.length() + 1))
                addBorders(first + moved.layout.links(source.shape(), shape()), moved, values);
        }
    }

    void addBorders(const Relations& first, const Translation& moved, const Relations& values) {
        const auto bordered = [&](const char* border, double fill) {
            return Relations{translationRelation(moved, shape(), border, fill)};
        };
        const std::optional<Index> uncovered = uncoveredElement(moved, shape());
        if (!uncovered) return candidates_.push_back(first + bordered("constant", 0) + values);
        const double fill = target_.tensor.number(*uncovered);
        if (const std::optional<double> before = valueBefore(values, *uncovered))
            candidates_.push_back(first + bordered("constant", *before) + values);
        if (std::isfinite(fill)) candidates_.push_back(first + values + bordered("constant", fill));
        for (const char* border : {"wrap", "edge", "reflect"})
            candidates_.push_back(first + bordered(border, 0) + values);
    }

    /// Returns the whole number that a lone affine link turns into this element of the target's first
    /// channel.
    std::optional<double> valueBefore(const Relations& values, Index element) const {
        if (values.size() != 1 || values.front().kind != "affine") return std::nullopt;
        const auto firstOf = [&](const char* name) {
            const Setting& numbers = values.front().numbers.at(name);
            return numberIn(numbers) ? *numberIn(numbers) : std::get<std::vector<double>>(numbers).front();
        };
        const double value = (target_.tensor.number(element) - firstOf("offset")) / firstOf("scale");
        if (!std::isfinite(value)) return std::nullopt;
        return std::abs(std::remainder(value, 1)) < 1e-3 ? std::round(value) + 0.0 : value;
    }

    void tryResizes() {
        const std::optional<std::size_t> rows = rowAxisOf(source_.shape()), theirRows = rowAxisOf(shape());
        if (!rows || !theirRows || source_.rank() != std::ssize(shape())) return;
        const auto sizeIn = [](const Shape& extents, std::size_t axis) {
            return Shape{extents[axis], extents[axis + 1]};
        };
        const Shape own = sizeIn(source_.shape(), *rows), whole = sizeIn(shape(), *theirRows),
                    inside = sizeIn(content_.extents, *theirRows);
        if (inside != whole && inside != own && std::ranges::min(inside) > 1)
            tryResizesTo(inside, *rows, true);
        if (whole != own) tryResizesTo(whole, *rows, false);
    }

    void tryResizesTo(const Shape& size, std::size_t rowAxis, bool isPadded) {
        const auto tryAfter = [&](const Tensor& resized, const Relation& resize) {
            isPadded ? addTranslations(resized, {resize}) : addLayouts(resized, {resize});
            confirmShortest();
        };
        double unlikeness = 1, closest = 1;
        std::optional<std::pair<Tensor, Relation>> ofOpenCv;
        for (std::size_t i = 0; i < knownResizers().size() && longest_ > (isPadded ? 1 : 0); ++i) {
            if (i >= broadlyDifferentResizers && unlikeness > mostUnlikeResizes) return;
            const Relation resize = resizeRelation(knownResizers()[i], source_.spec(), rowAxis, size);
            const std::optional<Tensor> resized = runner_.partialResult({resize});
            if (!resized) continue;
            const double own = leastUnlikeness(*resized);
            unlikeness = std::min(unlikeness, own);
            // Rounding to a few levels leaves this much unexplained.
            if (own > 0.01) continue;
            tryAfter(*resized, resize);
            if (knownResizers()[i].like == "opencv" && isInteger(source_.dtype()) && own < closest) {
                closest = own;
                ofOpenCv = {*resized, resize};
            }
        }
        // OpenCV's builds round bytes differently, by the processor's instructions that they use.
        if (!ofOpenCv || ofOpenCv->second.outputSlack == 0 || !isInteger(target_.tensor.dtype())) return;
        ofOpenCv->second.outputSlack = 1 / target_.largest + 1e-9;
        ofOpenCv->second.phrase += ", to within one level";
        tryAfter(ofOpenCv->first, ofOpenCv->second);
    }

    double leastUnlikeness(const Tensor& resized) const {
        double least = 1;
        for (const Layout& layout : layoutsBeforeMoving(resized.shape(), shape())) {
            const Shape offset = layout.transposed() == shape() ? Shape(shape().size()) : content_.first;
            least =
                std::min(least, unexplainedShare(target_.pairedWith(
                                    resized, shape(), layout.locator(shape(), offset), 2 * screenedPairs)));
        }
        return least;
    }

    void confirmShortest() {
        std::vector<Relations> candidates = std::exchange(candidates_, {});
        std::ranges::stable_sort(
            candidates, {}, [](const Relations& links) { return std::pair(links.size(), fittedIn(links)); });
        for (const Relations& links : candidates) {
            if (links.empty() || links.size() > longest_ || !target_.rulesOutChance(fittedIn(links)))
                continue;
            if (confirmations_++ >= mostConfirmations) return;
            if (!runner_.confirms(links)) continue;
            found_ = links;
            longest_ = links.size() - 1;
        }
    }

    const Tensor source_;
    const Target target_;
    const Content content_ = contentOf(target_.tensor);
    const ChainRunner runner_;
    std::size_t longest_;
    const std::stop_token stop_;
    std::vector<Relations> candidates_;
    Relations found_;
    int confirmations_ = 0;
};

bool canRelate(const Tensor& tensor) {
    return isReal(tensor.dtype()) && tensor.size() > 1;
}

} // namespace
} // namespace relations

RelationChain relateTensors(const Executor& executor, const RelatedTensor& ours, const RelatedTensor& theirs,
                            const std::stop_token& stop) {
    using namespace relations;
    if (!canRelate(ours.tensor) || !canRelate(theirs.tensor)) return {};
    ChainSearch forward(executor, ours, theirs, RelationChain::longest, stop);
    if (forward.agreeAsTheyAre()) return forward.result();
    RelationChain chain = forward.run();
    if (chain.links.size() == 1) return chain;
    RelationChain backward =
        ChainSearch(executor, theirs, ours, chain.empty() ? RelationChain::longest : chain.links.size() - 1,
                    stop)
            .run();
    return backward.empty() ? chain : RelationChain{backward.links, true};
}

double unlikenessOf(const Tensor& ours, const Tensor& theirs) {
    using namespace relations;
    if (!canRelate(ours) || !canRelate(theirs)) return 1;
    const Target target({ours}, {theirs}, {});
    double least = 1;
    for (const Layout& layout : layoutsBetween(squeezed(ours.shape()), target.tensor.shape())) {
        const auto shareOf = [&](std::size_t most) {
            return unexplainedShare(target.pairedWith(ours, layout.result, layout.locator(), most));
        };
        if (shareOf(screenedPairs) < 2 * least + 0.01) least = std::min(least, shareOf(SIZE_MAX));
    }
    return least;
}

} // namespace loupe
