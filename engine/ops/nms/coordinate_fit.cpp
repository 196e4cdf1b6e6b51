#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/analysis/diagnose/hypotheses.h"
#include "engine/boxes/resolve.h"
#include "engine/ops/nms/hooks.h"

// Their boxes may be ours in other coordinates. Our best box is nearly always among theirs, so each of
// theirs is tried as its image, and the map that explains most of the others is refined by least squares.
namespace loupe::ops::nms {
namespace {

enum class FitKind { None, Scale, Shift, Both };

/// This has a scale and a shift for x and for y.
struct ScaleAndShift {
    std::array<double, 2> scale{1, 1}, shift{0, 0};

    Corners operator()(Corners box) const {
        for (std::size_t i = 0; i < 4; ++i) box[i] = box[i] * scale[i % 2] + shift[i % 2];
        return box;
    }
};

using Pairs = std::vector<std::pair<Corners, Corners>>;

ScaleAndShift fitted(const Pairs& pairs, FitKind kind) {
    ScaleAndShift map;
    for (std::size_t axis = 0; axis < 2 && kind != FitKind::None; ++axis) {
        double n = 0, x = 0, y = 0, xx = 0, xy = 0;
        for (const auto& [from, to] : pairs) {
            for (const std::size_t i : {axis, axis + 2}) {
                n += 1;
                x += from[i];
                y += to[i];
                xx += from[i] * from[i];
                xy += from[i] * to[i];
            }
        }
        if (kind == FitKind::Scale) map.scale[axis] = xy / xx;
        if (kind == FitKind::Both) map.scale[axis] = (n * xy - x * y) / (n * xx - x * x);
        if (kind != FitKind::Scale) map.shift[axis] = (y - map.scale[axis] * x) / n;
    }
    return map;
}

double errorOf(const Corners& a, const Corners& b) {
    double error = 0;
    for (std::size_t i = 0; i < 4; ++i)
        error = std::isfinite(a[i] - b[i]) ? std::max(error, std::fabs(a[i] - b[i])) : INFINITY;
    return error;
}

double largestError(const ScaleAndShift& map, const Pairs& pairs) {
    double error = 0;
    for (const auto& [from, to] : pairs) error = std::max(error, errorOf(map(from), to));
    return error;
}

/// This holds their boxes, and how near one of ours must land.
struct Target {
    std::vector<Corners> byLeft;
    double tolerance = 0;

    Pairs pairsUnder(const ScaleAndShift& map, std::span<const KeptBox> ours) const {
        Pairs pairs;
        if (!(map.scale[0] > 1e-9 && map.scale[1] > 1e-9)) return pairs;
        for (const KeptBox& box : ours) {
            const Corners moved = map(box.corners);
            const Corners* nearest = nullptr;
            for (auto other = std::ranges::lower_bound(byLeft, moved[0] - tolerance, {},
                                                       [](const Corners& each) { return each[0]; });
                 other != byLeft.end() && (*other)[0] <= moved[0] + tolerance; ++other) {
                if (errorOf(moved, *other) <= (nearest ? errorOf(moved, *nearest) : tolerance))
                    nearest = &*other;
            }
            if (nearest) pairs.emplace_back(box.corners, *nearest);
        }
        return pairs;
    }
};

/// Returns their boxes if the numbers are in `format`. Whether they were rounded is judged against `ours`.
Target targetOf(const UserResult& theirs, const KeptBoxList& boxes, std::string_view format,
                const KeptBoxList& ours) {
    Target target{.tolerance = 2 * theirs.boxTolerance(ours, boxes)};
    for (const KeptBox& box : boxes) {
        const Corners corners = cornersOf(writtenAs(box.corners, theirs.boxFormat()), format);
        if (std::isfinite(errorOf(corners, {}))) target.byLeft.push_back(corners);
    }
    std::ranges::sort(target.byLeft);
    return target;
}

/// Returns each of ours with the box that it lands on under the best map, or none if too few land to trust
/// it.
Pairs pairsOf(const KeptBoxList& ours, const Target& target, FitKind kind) {
    const std::span<const KeptBox> sample(ours.data(), std::min<std::size_t>(ours.size(), 12));
    Pairs pairs;
    for (const Corners& box : target.byLeft) {
        Pairs found = target.pairsUnder(fitted({{ours[0].corners, box}}, kind), sample);
        if (found.size() > pairs.size()) pairs = std::move(found);
        if (kind == FitKind::None) break;
    }
    // One box fits any other, given a scale and a shift for each axis.
    const std::size_t possible = std::min(sample.size(), target.byLeft.size());
    const std::size_t fewest = possible > 1 || kind == FitKind::Both ? 2 : 1;
    const std::size_t needed = kind == FitKind::None ? 1 : std::max(fewest, possible / 3);
    return pairs.size() < needed ? Pairs{} : target.pairsUnder(fitted(pairs, kind), ours);
}

/// Shortens each number as far as the fit allows, and makes the axes alike where they can be.
ScaleAndShift tidied(ScaleAndShift map, const Pairs& pairs, double tolerance) {
    const double allowed = std::max(largestError(map, pairs), tolerance / 2);
    const auto adopt = [&](std::array<double, 2> ScaleAndShift::*member, std::size_t axis, double value) {
        ScaleAndShift other = map;
        (other.*member)[axis] = value;
        if (largestError(other, pairs) > allowed) return false;
        map = other;
        return true;
    };
    for (const auto member : {&ScaleAndShift::scale, &ScaleAndShift::shift}) {
        for (const std::size_t axis : {0, 1}) {
            if (adopt(member, axis, (axis == 0 ? ScaleAndShift{}.*member : map.*member)[0]) ||
                adopt(member, axis, (ScaleAndShift{}.*member)[0]))
                continue;
            const double value = (map.*member)[axis];
            for (double reach = std::fabs(value); reach > 1e-9 * std::fabs(value); reach /= 10) {
                if (adopt(member, axis, roundestBetween(value - reach / 2, value + reach / 2))) break;
            }
        }
    }
    return map;
}

SettingChanges changesFor(const std::string& step, const ScaleAndShift& map) {
    SettingChanges changes;
    const auto add = [&](const std::string& name, const std::array<double, 2>& values, double plain) {
        if (values[0] != plain) changes.push_back({step + '.' + name, settingText(values[0])});
        if (values[1] != values[0]) changes.push_back({step + '.' + name + "_y", settingText(values[1])});
    };
    add("coordinate_scale", map.scale, 1);
    add("coordinate_shift", map.shift, 0);
    return changes;
}

} // namespace

SettingChanges fitCoordinates(const Step& step, const Evidence& evidence) {
    if (listsTurnedBoxes(step) ||
        std::ranges::count(evidence.theirs.boxReadings(), true, &BoxReading::byCoordinates) == 0)
        return {};

    const std::string& ownFormat = evidence.theirs.boxFormat();
    const KeptBoxList ours = keptBoxesOf(step, evidence.ours, ownFormat);
    if (ours.empty()) return {};

    // Once ours are moved they lie on no decimal grid, so any grid that theirs lie on came from rounding.
    const KeptBoxList unrounded{{.corners = {std::numbers::pi}}};
    SettingChanges best;
    std::size_t mostExplained = 0;
    for (const FitKind kind : {FitKind::None, FitKind::Scale, FitKind::Shift, FitKind::Both}) {
        for (const std::string& format : Words{ownFormat, "xyxy", "yxyx", "xywh", "cxcywh"}) {
            for (const BoxReading& reading : evidence.theirs.boxReadings()) {
                if (!reading.byCoordinates) continue;
                const Target target = targetOf(evidence.theirs, reading.boxes, format,
                                               kind == FitKind::None ? ours : unrounded);
                const Pairs pairs = pairsOf(ours, target, kind);
                if (pairs.size() <= mostExplained) continue;

                mostExplained = pairs.size();
                const ScaleAndShift map = fitted(pairs, kind);
                double extent = 0;
                for (const auto& [from, to] : pairs) extent = std::max(extent, errorOf(to, {}));
                // Only boxes that were rounded leave room for a shorter number than the exact one.
                best = changesFor(
                    step.name, tidied(map, pairs, std::max(2.5 * largestError(map, pairs), 2e-7 * extent)));
                if (format != ownFormat) best.push_back({step.name + ".kept_box_format", format});
            }
        }
    }
    return best;
}

} // namespace loupe::ops::nms
