#include <fmt/format.h>

#include <cmath>

#include "engine/analysis/explain/why_context.h"
#include "engine/edit/edits.h"
#include "engine/io/literal.h"
#include "engine/op_api/rearrangement.h"

namespace loupe {
namespace {

constexpr std::size_t mostLinks = 16;

void explainInput(WhyContext& context, const Input& input) {
    if (input.source.literal) return context.say("It is written out in the experiment.");
    context.say("It was read from {}.", input.source.file.filename().string());
}

/// The elements that the gradient of this one reaches are those that it was made from.
void linkByGradient(WhyContext& context, const std::string& port) {
    const Step& step = context.step();
    Experiment trial = context.isolate({&step});
    const Shape shape = context.output().shape();
    const std::string seed =
        addInput(trial, "seed", {.literal = oneHot(shape, flatIndex(shape, context.at()))});
    const Reference wrt = trial.steps[0].inputs.at(port);
    const std::string name =
        addStep(trial, {"reach", "gradient", {{"of", {step.name}}, {"wrt", wrt}, {"seed", {seed}}}});
    const Tensor reach = context.runAside(trial, {name});
    Index count = 0;
    for (Index i = 0; i < reach.size(); ++i) {
        if (reach.number(i) == 0) continue;
        if (++count <= static_cast<Index>(mostLinks))
            context.answer.links.push_back(context.linkInput(port, port, indexOf(reach.shape(), i)));
    }
    if (count > 0)
        context.say("It comes from {} of {}.", counted(count, "element"), step.inputs.at(port).text());
}

/// Serves any op from its declaration, so that a new one needs no explainer of its own.
void explainByDeclaration(WhyContext& context) {
    const Op& op = opOf(context.step());
    Words values;
    for (const Port& port : signatureOf(context.step()).ports) {
        if (!context.step().inputs.contains(port.name) || port.role == PortRole::AttributeValue) continue;
        if (op.elementwise) {
            const Shape at = broadcastIndex(context.input(port.name).shape(), context.at());
            values.push_back(fmt::format(
                "{} is {}", port.name,
                context.answer.links.emplace_back(context.linkInput(port.name, port.name, at)).value));
        } else if (op.gradient) {
            linkByGradient(context, port.name);
        }
    }
    if (!values.empty()) context.say("Here {}.", listed(values, "and"));
    context.say("{}: {}", op.title, op.summary);
}

} // namespace

std::string Element::text() const {
    return at.empty() ? tensor.text() : fmt::format("{}[{}]", tensor.text(), fmt::join(at, ","));
}

Explanation explain(const Executor& executor, const Experiment& experiment, const RunSettings& settings,
                    const Element& element, const std::stop_token& stop) {
    validate(experiment, element.tensor);
    const Step* step = experiment.findStep(element.tensor.name);
    Explanation answer{element, step ? step->op : ""};
    WhyContext context(executor,
                       {leadingTo(experiment, element.tensor.name), settings, {}, AlsoReport::Everything},
                       answer, stop);

    const std::string& output = element.tensor.output;
    const WhyHooks why = step ? opOf(*step).why : WhyHooks{};
    if (why.hasOwnIndex && why.hasOwnIndex(output)) {
        why.explain(context);
        return answer;
    }
    const Tensor tensor = context.tensor(element.tensor);
    // A row of indices may be named by its number alone.
    if (hasRole(step, OpRole::ListsIndices) && element.at.size() == 1) answer.element.at.push_back(0);
    // An image's one channel may go without saying.
    if (tensor.rank() == std::ssize(answer.element.at) + 1 && tensor.shape().back() == 1)
        answer.element.at.push_back(0);
    context.checkIndex(tensor.shape());
    answer.value = elementText(tensor, flatIndex(tensor.shape(), context.at()));
    if (step && rearranges(step->attrs)) {
        Experiment plain = experiment;
        plain.findStep(step->name)->attrs = withoutRearrangement(step->attrs);
        const Shape at = output.empty()
                             ? indexBeforeRearranging(context.attrs(), tensor.shape(), context.at())
                             : context.at();
        Explanation before = explain(executor, plain, settings, {element.tensor, at}, stop);
        if (output.empty())
            before.sentences.push_back(
                fmt::format("Before the result was rearranged, it was {}.", before.element.text()));
        before.element = answer.element;
        return before;
    }
    if (step) {
        (why.explain ? why.explain : explainByDeclaration)(context);
    } else {
        explainInput(context, *experiment.findInput(element.tensor.name));
    }
    return answer;
}

} // namespace loupe
