#include "kernels/nms.h"

#include <algorithm>

#include "kernels/error.h"
#include "kernels/host/candidates.h"

namespace loupe::reference {

// Takes the candidates best first, and keeps each one that no earlier kept box overlaps too much.
NmsResult nms(const Context& context, const NmsParams& params, const Buffer& boxes, const Buffer& scores,
              const Buffer& classes) {
    using namespace host;
    Verdicts verdicts(params, scores);
    std::vector<Candidate> suppressors;
    for (const Index index : rankCandidates(params, scores)) {
        throwIfCancelled(context.stop);
        if (verdicts.isFull()) break;

        const Candidate box = makeCandidate(params, boxes, classes, index);
        const auto suppressor = std::ranges::find_if(suppressors, [&](const Candidate& earlier) {
            return earlier.group == box.group &&
                   overlapsTooMuch(params, overlapBetween(params, earlier, box));
        });
        const bool kept = suppressor == suppressors.end();
        if (kept) {
            verdicts.keep(index);
        } else {
            verdicts.suppress(index, suppressor->index, overlapBetween(params, *suppressor, box));
        }
        if (kept || params.removedBoxesSuppress) suppressors.push_back(box);
    }
    return verdicts.finish();
}

} // namespace loupe::reference
