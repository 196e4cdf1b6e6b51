#include <fmt/format.h>

#include <cmath>

#include "engine/analysis/explain/inquiry.h"
#include "engine/edit/edits.h"
#include "engine/io/literal.h"
#include "engine/op_api/rearrangement.h"

namespace loupe {
namespace {

constexpr std::size_t mostLinks = 16;

void explainInput(Inquiry& inquiry, const Input& input) {
    if (input.source.literal) return inquiry.say("It is written out in the experiment.");
    inquiry.say("It was read from {}.", input.source.file.filename().string());
}

void explainWhere(Inquiry& inquiry) {
    const Tensor indices = inquiry.output();
    const auto row =
        indices.values<Index>().subspan(inquiry.at()[0] * indices.shape()[1], indices.shape()[1]);
    const Link& condition = inquiry.answer.links.emplace_back(
        inquiry.linkInput("condition", "condition", {row.begin(), row.end()}));
    inquiry.say("Row {} is the place of {}, which is {}.", inquiry.at()[0], condition.element.text(),
                condition.value);
    inquiry.say("Of the {} that are not zero, it is preceded by {}.", counted(indices.shape()[0], "element"),
                grouped(inquiry.at()[0]));
}

void explainSelect(Inquiry& inquiry) {
    const Shape& at = inquiry.at();
    const auto linkTo = [&](const std::string& port) {
        return inquiry.linkInput(port, port, broadcastIndex(inquiry.input(port).shape(), at));
    };
    const bool picksRows = inquiry.attrs().is("broadcast", "rows") &&
                           inquiry.input("condition").rank() == 1 &&
                           inquiry.input("x").rank() + inquiry.input("y").rank() > 0;
    const Tensor branch = inquiry.output("branch");
    const BranchFacts facts{
        branch.number(flatIndex(branch.shape(), at)) != 0,
        picksRows ? inquiry.linkInput("condition", "condition", {at[0]}) : linkTo("condition"), linkTo("x"),
        linkTo("y")};
    const Link& taken = facts.tookX ? facts.x : facts.y;
    const Link& other = facts.tookX ? facts.y : facts.x;
    inquiry.say("The condition is {}, so it took {} from {}.", facts.condition.value, taken.value,
                taken.role);
    inquiry.say("The branch not taken, {}, holds {}.", other.role, other.value);
    if (other.value == "nan" || other.value.ends_with("inf"))
        inquiry.say("That does no harm here, but it can make a gradient NaN.");
    inquiry.answer.links = {taken, facts.condition, other};
    inquiry.answer.facts = facts;
}

/// The elements that the gradient of this one reaches are those that it was made from.
void linkByGradient(Inquiry& inquiry, const std::string& port) {
    const Step& step = inquiry.step();
    Experiment trial = inquiry.isolate({&step});
    const Shape shape = inquiry.output().shape();
    const std::string seed =
        addInput(trial, "seed", {.literal = oneHot(shape, flatIndex(shape, inquiry.at()))});
    const Reference wrt = trial.steps[0].inputs.at(port);
    const std::string name =
        addStep(trial, {"reach", "gradient", {{"of", {step.name}}, {"wrt", wrt}, {"seed", {seed}}}});
    const Tensor reach = inquiry.tryOut(trial, {name});
    Index count = 0;
    for (Index i = 0; i < reach.size(); ++i) {
        if (reach.number(i) == 0) continue;
        if (++count <= static_cast<Index>(mostLinks))
            inquiry.answer.links.push_back(inquiry.linkInput(port, port, indexOf(reach.shape(), i)));
    }
    if (count > 0)
        inquiry.say("It comes from {} of {}.", counted(count, "element"), step.inputs.at(port).text());
}

/// Serves any op from its declaration, so that a new one needs no explainer of its own.
void explainByDeclaration(Inquiry& inquiry) {
    const Op& op = opOf(inquiry.step());
    Words values;
    for (const Port& port : signatureOf(inquiry.step()).ports) {
        if (!inquiry.step().inputs.contains(port.name)) continue;
        if (op.elementwise) {
            const Shape at = broadcastIndex(inquiry.input(port.name).shape(), inquiry.at());
            values.push_back(fmt::format(
                "{} is {}", port.name,
                inquiry.answer.links.emplace_back(inquiry.linkInput(port.name, port.name, at)).value));
        } else if (op.gradient) {
            linkByGradient(inquiry, port.name);
        }
    }
    if (!values.empty()) inquiry.say("Here {}.", listed(values, "and"));
    inquiry.say("{}: {}", op.title, op.summary);
}

void explainElement(Inquiry& inquiry) {
    const Step& step = inquiry.step();
    const std::string& output = inquiry.answer.element.tensor.output;
    if (step.op == "nms") return inquiry.say("{}", signatureOf(step).findOutput(output)->help);
    if (step.op == "dilation2d" || step.op == "erosion2d")
        return explainWindow(inquiry, step.op == "erosion2d");
    if (step.op == "cast") return explainCast(inquiry);
    if (step.op == "where") return explainWhere(inquiry);
    if (step.op == "select") return explainSelect(inquiry);
    if (step.op == "gradient") return explainGradient(inquiry);
    explainByDeclaration(inquiry);
}

} // namespace

std::string Element::text() const {
    return at.empty() ? tensor.text() : fmt::format("{}[{}]", tensor.text(), fmt::join(at, ","));
}

Explanation explain(Executor& executor, const Experiment& experiment, const RunSettings& settings,
                    const Element& element, const std::stop_token& stop) {
    validate(experiment, element.tensor);
    const Step* step = experiment.findStep(element.tensor.name);
    Explanation answer{element, step ? step->op : ""};
    Inquiry inquiry(executor,
                    {leadingTo(experiment, element.tensor.name), settings, {}, AlsoReport::Everything},
                    answer, stop);

    const std::string& output = element.tensor.output;
    if (answer.op == "nms" && output != "count" && output != "boxes" && output != "scores") {
        explainSuppression(inquiry);
        return answer;
    }
    const Tensor tensor = inquiry.tensor(element.tensor);
    if (answer.op == "where" && element.at.size() == 1) answer.element.at.push_back(0);
    // An image's one channel may go without saying.
    if (tensor.rank() == std::ssize(answer.element.at) + 1 && tensor.shape().back() == 1)
        answer.element.at.push_back(0);
    inquiry.checkIndex(tensor.shape());
    answer.value = elementText(tensor, flatIndex(tensor.shape(), inquiry.at()));
    if (step && rearranges(step->attrs)) {
        Experiment plain = experiment;
        for (const char* name : {"reverse_axis", "permute_axes"})
            plain.findStep(step->name)->attrs.erase(name);
        const Shape at = output.empty()
                             ? indexBeforeRearranging(inquiry.attrs(), tensor.shape(), inquiry.at())
                             : inquiry.at();
        Explanation before = explain(executor, plain, settings, {element.tensor, at}, stop);
        if (output.empty())
            before.sentences.push_back(
                fmt::format("Before the result was rearranged, it was {}.", before.element.text()));
        before.element = answer.element;
        return before;
    }
    if (step) {
        explainElement(inquiry);
    } else {
        explainInput(inquiry, *experiment.findInput(element.tensor.name));
    }
    return answer;
}

} // namespace loupe
