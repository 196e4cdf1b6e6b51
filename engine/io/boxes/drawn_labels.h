#pragma once

#include <span>

#include "engine/io/boxes/box_list.h"

namespace loupe::io {

/// Collects what was drawn in a labelling tool. A shape that is no box gives its bounds, and the
/// notes say so.
class DrawnLabels {
public:
    DrawnLabels(std::string format, Source& source);

    /// The shapes that follow belong to this image. A size of 0 is unknown.
    void startImage(std::string_view name, double width, double height);
    void add(const Box& box, std::string_view label, std::optional<double> score = {});
    /// `points` holds x and y in turn. `shape` is what the tool calls it, such as "polygon".
    void addBounds(std::span<const double> points, std::string_view label, const std::string& shape,
                   std::optional<double> score = {});
    /// The box is turned clockwise about the point (x, y).
    void addTurned(const Box& box, double degrees, double x, double y, std::string_view label,
                   std::optional<double> score = {});
    void skip(const std::string& shape) { ++skipped_[shape]; }

    BoxList finish();

private:
    Source& source_;
    BoxList list_;
    std::optional<std::uint32_t> image_;
    bool hasScores_ = false;
    std::map<std::string, Index> bounded_, skipped_;
};

} // namespace loupe::io
