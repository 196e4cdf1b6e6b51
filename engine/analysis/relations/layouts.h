#pragma once

#include "engine/analysis/relations/relation.h"

// A layout is a way in which the target's elements may be the source's, moved about.
namespace loupe::relations {

/// An axis this short holds the channels of a picture.
inline constexpr Index mostColours = 4;

/// The source is read as `source`, reversed, transposed, and read as `result`.
struct Layout {
    Shape source;
    std::vector<std::size_t> reversed;
    /// It lists the source's axis for each of the transposed ones.
    Shape order;
    Shape result;
    /// Some reading changes the shape, so that the axes lose their meaning.
    bool relabels = false;

    Shape transposed() const;
    bool transposes() const;
    std::size_t length() const { return reversed.size() + (relabels || transposes() ? 1 : 0); }
    /// Returns a function from a flat index in `frame` to the source's, or to −1. The transposed source lies
    /// in the frame from `offset` on.
    std::function<Index(Index)> locator(const Shape& frame, const Shape& offset) const;
    std::function<Index(Index)> locator() const { return locator(transposed(), Shape(order.size())); }
    /// `given` is the source's own shape, and `wanted` the target's.
    Relations links(const Shape& given, const Shape& wanted) const;
};

/// Returns the layouts of two tensors of one size, the simplest first.
std::vector<Layout> layoutsBetween(const Shape& source, const Shape& target);
/// Returns the layouts after which a border or a shift could give the target.
std::vector<Layout> layoutsBeforeMoving(const Shape& source, const Shape& target);

/// Returns the axis of a picture's rows, which that of its columns follows, if the shape could be one.
std::optional<std::size_t> rowAxisOf(const Shape& shape);

std::vector<double> asNumbers(const Shape& shape);

} // namespace loupe::relations
