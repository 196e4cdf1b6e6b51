#include <algorithm>
#include <cmath>

#include "app/run_options.h"
#include "app/verbs.h"
#include "engine/analysis/explain/explanation.h"
#include "engine/graph/steps.h"
#include "engine/io/json.h"

namespace loupe {
namespace {

Shape parseIndex(const std::string& text) {
    const Setting setting = parseSetting('[' + text + ']');
    const auto* numbers = std::get_if<std::vector<double>>(&setting);
    const auto isIndex = [](double number) {
        return number == std::trunc(number) && std::fabs(number) <= maxElements;
    };
    if (!numbers || !std::ranges::all_of(*numbers, isIndex))
        fail("--at must be whole numbers with commas between, got \"{}\"", text);
    return {numbers->begin(), numbers->end()};
}

} // namespace

ExitStatus explainVerb(Command& command) {
    RunOptions options(command);
    std::string reference;
    std::string at;
    command.positional("REF", reference, "An input or a step.");
    command.option("--at", "I,J,K", at, "The element's index; for an nms step, the box's.");
    command.parse();

    const RunRequest request = options.request();
    const Step* step = request.experiment.findStep(reference);
    if (at.empty() && hasRole(step, OpRole::KeepsBoxes))
        fail("give the number of the box to explain with --at");
    Executor executor;
    const Explanation explanation = explain(executor, request.experiment, request.settings,
                                            {Reference::parse(reference), parseIndex(at)});
    printOut("{}", options.json ? explanationJson(explanation) : explanationText(explanation));
    return Fine;
}

} // namespace loupe
