#include "engine/analysis/findings/detector_findings.h"
#include "engine/boxes/placement.h"
#include "engine/ops/detections/hooks.h"

namespace loupe::ops::detections {

void inspectDetections(const Inspection& in) {
    // An NMS has looked at the same scores, before it chose among them.
    if (!hasRole(in.experiment.findStep(in.step.inputs.at("scores").name), OpRole::KeepsBoxes))
        inspectScores(in);
    if (in.step.inputs.contains("placement"))
        inspectSpread(in, boxNumbersIn(in.output(), 0, in.output().shape()[0]),
                      PhotoPlacement::read(in.input("placement")).photoSize);
}

} // namespace loupe::ops::detections
