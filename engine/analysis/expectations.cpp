#include "engine/analysis/expectations.h"

#include <cmath>

#include "engine/io/literal.h"
#include "kernels/scalar.h"

namespace loupe {
namespace {

bool matches(const Tensor& got, const Tensor& expected, Index element, double atol, double rtol) {
    if (got.dtype() == DType::String)
        return got.values<std::string_view>()[element] == expected.values<std::string_view>()[element];
    const Index parts = isComplex(got.dtype()) ? 2 : 1;
    for (Index i = element * parts; i < (element + 1) * parts; ++i) {
        const Exact a = loadExact(partOf(got.dtype()), got.data(), i);
        const Exact b = loadExact(partOf(got.dtype()), expected.data(), i);
        const bool close = std::isfinite(b) && std::fabs(a - b) <= atol + rtol * std::fabs(b);
        if (a != b && !close && !(std::isnan(a) && std::isnan(b))) return false;
    }
    return true;
}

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
    Index first = 0;
    Index count = 0;
    for (Index i = got.size(); i-- > 0;) {
        if (matches(got, expected, i, atol, rtol)) continue;
        first = i;
        ++count;
    }
    if (count == 0) return {};
    return fmt::format("element {} is {}, expected {} ({} of {} differ)", first, elementText(got, first),
                       elementText(expected, first), grouped(count), grouped(got.size()));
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
