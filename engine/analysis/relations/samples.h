#pragma once

#include <span>

#include "engine/analysis/relations/tensor_relations.h"

// A relation is looked for on a few thousand elements, and only then tried on all. Inside this namespace a
// source is turned into a target, whichever side each is, and neither has axes of extent 1.
namespace loupe::relations {

/// This is an element of the target, with the element of the source that it would be made from.
struct Pair {
    double source, target;
    /// Rounding accounts for this much of each.
    double sourceSlack, targetSlack;
    /// It is the flat index in the target.
    Index at;

    /// `slope` is how fast the prediction changes with the source.
    bool admits(double predicted, double slope = 1) const {
        return std::abs(predicted - target) <= targetSlack + std::abs(slope) * sourceSlack;
    }
};

/// All values of a tensor are `origin` plus a whole number of steps.
struct Levels {
    double origin = 0;
    double step = 1;
    double lowest = 0, highest = 0;
    /// So many of them occur in the sample.
    Index used = 0;
};

struct Pairs {
    /// They are finite, and in no order, so that the first few stand for the rest.
    std::vector<Pair> list;
    /// Each `at` counts within this shape.
    Shape shape;
    /// It is the source's, after any relation that was applied to the list.
    DType dtype = DType::Float32;
    /// These are the target's.
    std::optional<Levels> levels;

    /// Returns a list for each place along the axis, or one of all pairs.
    std::vector<std::vector<Pair>> slices(std::optional<std::size_t> axis) const;
    /// Returns none, which stands for the whole, and then each axis that is short enough to hold channels.
    std::vector<std::optional<std::size_t>> channelAxes() const;
    /// Returns a number for each slice as a tensor that broadcasts over the shape.
    Tensor operand(const std::vector<double>& numbers, std::optional<std::size_t> axis, DType type) const;
    /// Returns the float that steps compute in.
    DType floatType() const { return dtype == DType::Float64 ? dtype : DType::Float32; }
};

/// Returns `x` as a float that is wide enough to compute in, given that it is of `dtype`.
Reference asFloat(StepWriter& writer, const Reference& x, DType dtype);

/// Returns what the rounding of a stored value accounts for.
Precision storedPrecision(const RelatedTensor& side);

/// This holds the tensor that a relation must give, and what was learnt of it.
class Target {
public:
    /// Throws Cancelled.
    Target(const RelatedTensor& source, const RelatedTensor& target, const std::stop_token& stop);

    /// `sourceAt` gives the source's flat index for one of the target's, or −1 to leave it out.
    Pairs pairedWith(const Tensor& source, const Shape& shape, const std::function<Index(Index)>& sourceAt,
                     std::size_t most = SIZE_MAX, double extraSlack = 0) const;
    /// Returns whether a chain with so many fitted numbers is unlikely to fit by chance.
    bool rulesOutChance(int fitted) const;

    const Tensor tensor;
    const Precision sourcePrecision;
    /// It includes the error of the arithmetic that made the values.
    Precision precision;
    double largest = 0;

private:
    void chooseElements(const Tensor& source, const std::stop_token& stop);

    std::vector<Index> chosen_;
    std::optional<Levels> levels_;
    /// So many elements differ from the commonest value.
    Index informative_ = 0;
    double bitsEach_ = 0;
};

} // namespace loupe::relations
