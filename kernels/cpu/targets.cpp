#include "kernels/cpu/targets.h"

#include <hwy/targets.h>

namespace loupe::cpu {

void forEachTarget(const std::function<void(const std::string&)>& work) {
    struct Restore {
        ~Restore() { hwy::SetSupportedTargetsForTest(0); }
    } restore;
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        work(hwy::TargetName(target));
    }
}

} // namespace loupe::cpu
