#pragma once

#include <QString>

#include "engine/evaluation/evaluation.h"

namespace loupe::charts {

using evaluation::Evaluation;

/// A focus is the part of an evaluation's errors that the user has clicked on.
struct Focus {
    enum class Group { Missed, Spurious, Lost, Gained };

    Group group = Group::Missed;
    /// It is the number of a Cause, or of a SpuriousKind.
    std::optional<std::size_t> reason;
    std::optional<int> classPlace;
    std::optional<evaluation::Confusion> cell;

    bool operator==(const Focus&) const = default;
};

/// Returns the side that the focus is about, which is the other one for what that loses.
const evaluation::Score& sideOf(const Evaluation& evaluation, const Focus& focus);

/// Returns their places among that side's misses or spurious boxes. The worst come first, which are the
/// largest objects and the most confident boxes.
std::vector<std::size_t> errorsIn(const Evaluation& evaluation, const Focus& focus);

/// Returns a title such as "Missed · Removed by NMS · person".
QString titleOf(const Evaluation& evaluation, const Focus& focus);

} // namespace loupe::charts
