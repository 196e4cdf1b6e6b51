#pragma once

#include "engine/analysis/findings/findings.h"
#include "engine/tensor/statistics.h"

namespace loupe {

/// This counts elements, and remembers the first of them.
struct Hits {
    Index count = 0;
    std::vector<Index> first;

    void add(Index element) {
        if (++count <= static_cast<Index>(DetailedFinding::mostElements)) first.push_back(element);
    }
    explicit operator bool() const { return count > 0; }
};

/// An op's checks work through this. It has one step that ran, its tensors, and somewhere to try things out.
struct Inspection {
    const Executor& executor;
    const Experiment& experiment;
    const RunSettings& settings;
    /// This run has the step's inputs and main output.
    const RunResult& run;
    const std::stop_token& stop;
    const Step& step;
    const Attributes attrs;
    std::vector<DetailedFinding>& findings;

    const Tensor& input(const std::string& port) const { return run.tensors.at(step.inputs.at(port)); }
    const Tensor& output() const { return run.tensors.at({step.name}); }

    /// Runs the step alone on cpu, with these attributes changed. Throws Error.
    Tensor rerun(const std::string& output, const Settings& changes = {}) const;

    /// The elements are those of the step's main output, unless the result's `tensor` is changed.
    DetailedFinding& raise(std::string code, const Hits& hits, std::string message) const;
    FindingFix fix(std::string label, std::string_view attribute, std::string value) const;

    /// Calls `visit(index, value)` for each element.
    template <class Visit>
    void forEach(const Tensor& tensor, Visit visit) const {
        forEach(tensor, tensor, [&](Index i, double value, double) { visit(i, value); });
    }
    /// Calls `visit(index, a, b)` for each element of two tensors of one size.
    template <class Visit>
    void forEach(const Tensor& a, const Tensor& b, Visit visit) const {
        constexpr Index chunkLength = 2048;
        double first[chunkLength], second[chunkLength];
        const double* other = &a == &b ? first : second;
        for (Index begin = 0, size = a.size(); begin < size; begin += chunkLength) {
            throwIfCancelled(stop);
            const Index length = std::min(chunkLength, size - begin);
            readNumbers(a, begin, 1, {first, first + length});
            if (&a != &b) readNumbers(b, begin, 1, {second, second + length});
            for (Index i = 0; i < length; ++i) visit(begin + i, first[i], other[i]);
        }
    }
};

} // namespace loupe
