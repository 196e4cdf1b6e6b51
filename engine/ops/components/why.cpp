#include <algorithm>

#include "engine/analysis/explain/why_context.h"
#include "engine/edit/arrangement.h"
#include "engine/graph/steps.h"
#include "engine/ops/components/hooks.h"

namespace loupe::ops::components {
namespace {

bool slidesAFilter(const Step& step) {
    return std::ranges::count(opOf(step).ports, PortRole::Filter, &Port::role) > 0;
}

/// Returns the labels as they were before a step. Where a threshold follows it, that is without the step.
std::optional<Tensor> labelsBefore(WhyContext& context, const Step& step, bool readsMask) {
    Experiment trial = context.experiment();
    const Reference own{context.step().name};
    if (readsMask) {
        trial.findStep(own.name)->inputs["x"] = mainSource(step).value();
    } else {
        setBypassed(trial, step.name, true);
    }
    const RunResult result = context.tryAside(trial, {own});
    const Tensor* labels = result.find(own);
    return labels && labels->shape() == context.output().shape() ? std::optional(*labels) : std::nullopt;
}

/// Follows the object back, and names each step that made it out of more parts than it had just after.
void sayJoins(WhyContext& context, std::int32_t label) {
    constexpr std::size_t mostLinked = 4;
    const Tensor labels = context.output();
    const auto now = labels.values<std::int32_t>();
    const Index picked = flatIndex(labels.shape(), context.at());
    std::size_t partsAfter = 1;
    bool readsMask = true, wasThere = true;
    for (std::optional<Reference> source = mainSource(context.step()); source && source->output.empty();) {
        const Step* step = context.experiment().findStep(source->name);
        if (!step) return;
        source = mainSource(*step);
        readsMask &= slidesAFilter(*step) || passesValuesThrough(*step);
        const std::optional<Tensor> before =
            slidesAFilter(*step) ? labelsBefore(context, *step, readsMask) : std::nullopt;
        if (!before) continue;
        const auto then = before->values<std::int32_t>();
        std::map<std::int32_t, Index> firstPixels;
        for (Index i = 0; i < labels.size(); ++i) {
            if (now[i] == label && then[i] != 0) firstPixels.try_emplace(then[i], i);
        }
        if (firstPixels.size() > partsAfter) {
            context.say("Step {} ({}) joined {} into {}.", step->name, step->op,
                        counted(std::ssize(firstPixels), "object"),
                        partsAfter == 1 ? "this one" : std::to_string(partsAfter));
            for (const auto& [part, pixel] : firstPixels) {
                if (context.answer.links.size() <= mostLinked)
                    context.answer.links.push_back(
                        context.link("a part starts at", source.value(), indexOf(labels.shape(), pixel)));
            }
        }
        if (wasThere && then[picked] == 0) context.say("This pixel was added by {}.", step->name);
        wasThere &= then[picked] != 0;
        if (readsMask) partsAfter = std::max<std::size_t>(firstPixels.size(), 1);
    }
}

void explainLabel(WhyContext& context) {
    const std::string& output = context.answer.element.tensor.output;
    if (!output.empty()) return context.say("{}", signatureOf(context.step()).findOutput(output)->help);
    const Tensor labels = context.output();
    const std::int32_t label = labels.values<std::int32_t>()[flatIndex(labels.shape(), context.at())];
    const Link mask = context.answer.links.emplace_back(context.linkInput("mask", "x", context.at()));
    if (label == 0) return context.say("It is background, since {} is {}.", mask.element.text(), mask.value);
    const Tensor stats = context.output("stats");
    const auto row = stats.values<std::int32_t>().subspan(5 * static_cast<std::size_t>(label), 5);
    context.say("It lies in object {} of {}, which has {} within {}×{}, from x {}, y {}.", label,
                grouped(stats.shape()[0] - 1), counted(row[4], "pixel"), row[2], row[3], row[0], row[1]);
    sayJoins(context, label);
}

} // namespace

WhyHooks whyHooks() {
    return {.explain = explainLabel};
}

} // namespace loupe::ops::components
