#include <algorithm>
#include <cstdlib>
#include <set>

#include "engine/analysis/compare/compare_target.h"
#include "engine/analysis/compare/expectations.h"
#include "engine/analysis/explain/explanation.h"
#include "engine/analysis/findings/findings.h"
#include "engine/export/bundle.h"
#include "engine/export/open_experiment.h"
#include "engine/graph/experiment_file.h"
#include "engine/graph/pins.h"
#include "engine/io/literal.h"
#include "engine/io/read_file.h"
#include "engine/io/text/cells.h"
#include "engine/io/zip_archive.h"
#include "engine/op_api/op.h"
#include "tests/fuzz/targets.h"

namespace loupe::fuzz {
namespace {

namespace fs = std::filesystem;

void checkSaving(const Experiment& experiment) {
    const std::string saved = experimentText(experiment, "/folder");
    try {
        require(experimentText(parseExperiment(saved, "/folder"), "/folder") == saved,
                "saving what was saved changes nothing");
    } catch (const Error& error) {
        require(false, fmt::format("what was saved can be opened: {}", error.what()));
    }
}

/// Attributes and shapes are input too, so the steps are run. No file is read and no driver started.
void runWrittenOut(Experiment experiment) {
    if (!std::ranges::all_of(experiment.inputs,
                             [](const Input& in) { return in.source.literal.has_value(); }))
        return;
    RunRequest request{{}, {.threads = 1}};
    for (Step& step : experiment.steps) {
        if (step.backend == "opencl") step.backend.clear();
        request.wanted.push_back({step.name});
        for (const ExtraOutput& output : signatureOf(step).extraOutputs)
            request.wanted.push_back({step.name, output.name});
    }
    request.experiment = experiment;
    Executor executor;
    const RunResult result = executor.run(request);
    for (const Expectation& expectation : experiment.expectations) {
        if (expectation.answer.literal && result.find(expectation.of)) checkExpectation(expectation, result);
    }
    for (const auto& [reference, tensor] : result.tensors) {
        if (tensor.size() > 0) elementText(tensor, tensor.size() - 1); // A string's text may have been freed.
    }
    findingsOf(executor, experiment, request.settings, result);
    const Tensor* last = experiment.steps.empty() ? nullptr : result.find({experiment.steps.back().name});
    if (!last || last->size() == 0) return;
    accepted([&] {
        const Element element{{experiment.steps.back().name}, indexOf(last->shape(), last->size() / 2)};
        explanationJson(explain(executor, experiment, request.settings, element));
    });
}

std::string joinedByNul(const Words& pieces) {
    std::string text;
    for (const std::string& piece : pieces) text += piece + '\0';
    return text;
}

} // namespace

bool feedExperiment(std::string_view input) {
    const std::size_t end = std::min(input.find('\0'), input.size());
    Experiment experiment;
    if (!accepted([&] { experiment = parseExperiment(input.substr(0, end), "/folder"); })) return false;
    checkSaving(experiment);
    accepted([&] {
        for (const Pin& pin : pinsOf(experiment)) restorePin(experiment, pin);
    });
    const bool changed =
        end < input.size() && accepted([&] {
            experiment = withSettings(experiment, CompareTarget::parse(input.substr(end + 1)).settings);
        });
    if (changed) accepted([&] { checkSaving(experiment); });
    runWrittenOut(experiment);
    return true;
}

Words experimentSeeds() {
    Words seeds = filesEndingIn("tests/engine", {".loupe.json"});
    Experiment pinned = parseExperiment(seeds.at(0), "/folder");
    addPin(pinned, "A caption", {.subject = {"kept"}});
    seeds.push_back(experimentText(pinned, "/folder") + '\0' +
                    "kept.like=torch,grown.strides=[1,2],raw.image=a");

    // One recorded step for each set of attributes, with only what it needs.
    std::set<std::string> kinds;
    for (const std::string& text : filesEndingIn("tests/cases", {".loupe.json"})) {
        const Experiment cases = parseExperiment(text, "/folder");
        for (const Step& step : cases.steps) {
            std::string kind = step.op + step.like;
            for (const auto& [name, value] : step.attrs) kind += name;
            if (!kinds.insert(kind).second) continue;
            std::string seed = experimentText(leadingTo(cases, step.name), "/folder");
            if (seed.size() < 3000) seeds.push_back(std::move(seed));
        }
    }
    // And each op with its gradient, which may well lack an attribute until the fuzzer adds it.
    for (const Op& op : allOps()) {
        Experiment small{.steps = {{.name = "y", .op = op.name}}};
        for (const Port& port : op.ports) {
            if (port.optional) continue;
            small.inputs.push_back(
                {port.name + '0', {.literal = Tensor::ofNumbers(DType::Float32, {2, 2}, {1, 0, -3, 0.5})}});
            small.steps[0].inputs[port.name] = {port.name + '0'};
        }
        for (const Attribute& attribute : op.attributes) {
            if (attribute.byDefault && !attribute.rare)
                small.steps[0].attrs[attribute.name] = *attribute.byDefault;
            if (!attribute.byDefault) small.steps[0].attrs[attribute.name] = 1;
        }
        if (!small.inputs.empty())
            small.steps.push_back({"dx", "gradient", {{"of", {"y"}}, {"wrt", {small.inputs[0].name}}}});
        seeds.push_back(experimentText(small, "/folder"));
    }
    return seeds;
}

bool feedBundle(std::string_view input) {
    const fs::path home = scratchFolder() / "home";
    setenv("XDG_DATA_HOME", home.c_str(), 1);
    const bool opened = accepted([&] {
        std::string archive(input);
        if (!input.starts_with("PK")) {
            const auto pieces = split(input, {"\0", 1});
            std::vector<io::ZipMember> members;
            for (std::size_t i = 0; i + 1 < pieces.size(); i += 2)
                members.push_back({std::string(pieces[i]), std::string(pieces[i + 1])});
            archive = io::zipped(members, {});
        }
        const fs::path path = writeScratch("input.zip", archive);
        const bool recognised = isExperimentFile(path);
        for (const Input& each : openBundle(path).inputs) {
            require(each.source.literal || (each.source.file.native().starts_with(home.native()) &&
                                            is_regular_file(each.source.file)),
                    "a bundle's inputs are unpacked within its folder");
        }
        require(recognised || !isZipFile(path), "what opens as a bundle is recognised as one");
    });
    fs::remove_all(home);
    return opened;
}

Words bundleSeeds() {
    const std::string table = "x1,y1,x2,y2\n1,2,3,4\n";
    const std::string text = R"({"version": 1, "inputs": {"raw": {"file": "inputs/a.csv"}},
        "steps": [{"name": "dims", "op": "shape", "inputs": {"x": "raw.boxes"}}],
        "expect": {"raw": {"file": "./b/../inputs/a.csv"}}})";
    writeScratch("a.csv", table);
    Experiment experiment = parseExperiment(text, "/");
    experiment.inputs[0].source.file = scratchFolder() / "a.csv";
    exportBundle(Executor(), experiment, {}, scratchFolder() / "seed.zip");
    return {readWholeFile(scratchFolder() / "seed.zip"),
            io::zipped({{"a.loupe.json", text}, {"inputs/a.csv", table}}, {}),
            joinedByNul({"a.loupe.json", text, "inputs/a.csv", table}),
            joinedByNul({"top/a.loupe.json", text, "top/inputs/a.csv", table, "__MACOSX/a.loupe.json", "."})};
}

} // namespace loupe::fuzz
