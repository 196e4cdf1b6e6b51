#include "engine/io/boxes/drawn_labels.h"

#include <algorithm>
#include <cmath>

#include "engine/io/text/cells.h"

namespace loupe::io {

DrawnLabels::DrawnLabels(std::string format, Source& source)
    : source_(source), list_{.format = std::move(format), .normalised = false} {
    list_.classes.allNames = source.options.flag("class_names").value_or(false);
}

void DrawnLabels::startImage(std::string_view name, double width, double height) {
    image_ = list_.images.add(name);
    list_.images[*image_].isDeclared = true;
    if (width > 0 && height > 0) list_.images[*image_].size = {width, height};
}

void DrawnLabels::add(const Box& box, std::string_view label, std::optional<double> score) {
    source_.advanceSometimes(list_.boxes.size(), 0);
    requireBoxCount(list_.boxes.size() + 1);
    list_.boxes.push_back(box);
    list_.classes.add(trimmed(label));
    list_.scores.push_back(score.value_or(1));
    hasScores_ = hasScores_ || score;
    if (image_) list_.imageOf.push_back(*image_);
}

void DrawnLabels::addBounds(std::span<const double> points, std::string_view label, const std::string& shape,
                            std::optional<double> score) {
    if (points.size() < 4 || points.size() % 2 != 0)
        fail("a {} labelled {} has {}, and needs x and y of at least two points", shape, excerpt(label),
             counted(std::ssize(points), "number"));
    Box box{INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (std::size_t i = 0; i < points.size(); ++i) {
        if (std::isnan(points[i])) fail("a {} labelled {} has a point that is NaN", shape, excerpt(label));
        box[i % 2] = std::min(box[i % 2], points[i]);
        box[2 + i % 2] = std::max(box[2 + i % 2], points[i]);
    }
    if (shape != "rectangle") ++bounded_[shape];
    add(box, label, score);
}

void DrawnLabels::addTurned(const Box& box, double degrees, double x, double y, std::string_view label,
                            std::optional<double> score) {
    if (degrees == 0) return add(box, label, score);
    if (!std::isfinite(degrees)) fail("a box labelled {} is turned by {}", excerpt(label), degrees);
    // The far corner of a box that is twice as large and turned about (x, y) is this box's centre.
    const Outline arm = TurnedBox{x, y, box[0] + box[2] - 2 * x, box[1] + box[3] - 2 * y, degrees}.outline();
    const double across = (box[2] - box[0]) / 2, down = (box[3] - box[1]) / 2;
    add({arm[4] - across, arm[5] - down, arm[4] + across, arm[5] + down}, label, score);
    list_.angles.resize(list_.boxes.size());
    list_.angles.back() = degrees;
    list_.angleUnit = "degrees";
}

BoxList DrawnLabels::finish() {
    if (!hasScores_) list_.scores.clear();
    if (!list_.angles.empty()) list_.angles.resize(list_.boxes.size());
    for (const auto& [shape, count] : bounded_)
        list_.notes.push_back("the upright bounds of " + counted(count, shape));
    for (const auto& [shape, count] : skipped_) list_.notes.push_back(counted(count, shape) + " skipped");
    return std::move(list_);
}

} // namespace loupe::io
