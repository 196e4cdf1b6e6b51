#pragma once

#include "engine/analysis/relations/relation.h"

namespace loupe::relations {

/// This is one of the ways in which programs resize a picture.
struct Resizer {
    /// It reads like "OpenCV's INTER_NEAREST".
    std::string title;
    std::string like;
    /// They serve both `resize` and `fit`.
    Settings attrs;
    /// On floats, several libraries agree. This title then names them all.
    std::string titleForFloats;
};

/// Whatever a resize was, the result resembles that of one of the first so many.
inline constexpr std::size_t broadlyDifferentResizers = 4;
const std::vector<Resizer>& knownResizers();

/// It writes no steps, since the caller has a step that it sets.
Relation resizeRelation(const Resizer& resizer);
/// `rowAxis` is the place of the rows in `given`, and `size` holds the rows and columns of the result.
Relation resizeRelation(const Resizer& resizer, const TensorSpec& given, std::size_t rowAxis,
                        const Shape& size);

/// Returns the changes that make a step of `resize` or `fit` work that way. None means that it already does.
SettingChanges changesToResizer(const Step& step, const Resizer& resizer);

} // namespace loupe::relations
