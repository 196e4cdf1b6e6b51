#include "engine/analysis/compare/expectations.h"

#include "engine/analysis/compare/difference.h"
#include "engine/io/literal.h"
#include "engine/io/loader/load_file.h"

namespace loupe {
namespace {

Tensor answerOf(const Expectation& expectation) {
    if (expectation.answer.literal) return *expectation.answer.literal;
    const LoadedFile file = loadFile(expectation.answer.file, expectation.answer.options);
    if (file.kind == FileKind::Boxes && expectation.of.output == "scores") return file.scores;
    return file.kind == FileKind::Boxes && expectation.of.output == "classes" ? file.classes : file.tensor;
}

} // namespace

std::string firstDifference(const Tensor& got, const Tensor& expected, double atol, double rtol) {
    if (got.spec() != expected.spec())
        return fmt::format("it is {}, expected {}", specText(got.spec()), specText(expected.spec()));
    const TensorDifference difference = differenceOf(got, expected, {atol, rtol});
    if (!difference.differs()) return {};
    const Index first = difference.first;
    return fmt::format("element {} is {}, expected {} ({} of {} differ)", first, elementText(got, first),
                       elementText(expected, first), grouped(difference.count), grouped(got.size()));
}

std::vector<Reference> expectedReferences(const Experiment& experiment) {
    std::vector<Reference> references;
    for (const Expectation& expectation : experiment.expectations) references.push_back(expectation.of);
    return references;
}

std::string checkExpectation(const Expectation& expectation, const RunResult& result) {
    const Tensor* got = result.find(expectation.of);
    if (!got) return "it was not computed: " + result.missing.at(expectation.of);
    return firstDifference(*got, answerOf(expectation), expectation.atol, expectation.rtol);
}

} // namespace loupe
