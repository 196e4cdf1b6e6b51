#pragma once

#include <QString>

#include "engine/graph/experiment_file.h"
#include "engine/io/literal.h"
#include "engine/runtime/executor.h"
#include "engine/runtime/session.h"

namespace loupe::testing {

inline const Words everyBackend{"reference", "cpu", "opencl"};

/// There is one for the whole suite, so that each OpenCL program is built once.
inline Executor& sharedExecutor() {
    static Executor* executor = new Executor; // Never destroyed: the driver may be gone by then.
    return *executor;
}

/// Asks for every step's report, and for no tensor.
inline RunRequest wholeRun(const Experiment& experiment, const RunSettings& settings = {}) {
    return {experiment, settings, {}, AlsoReport::Everything};
}

inline QString valuesOf(const Tensor& tensor) {
    std::string text;
    for (Index i = 0; i < tensor.size(); ++i) text += (i == 0 ? "" : " ") + elementText(tensor, i);
    return QString::fromStdString(text);
}

/// Builds an experiment in a few lines, and gives its results as text to compare.
class Pipeline {
public:
    Pipeline& input(const std::string& name, Tensor tensor) {
        experiment.inputs.push_back({name, {.literal = std::move(tensor)}});
        return *this;
    }
    Pipeline& input(const std::string& name, DType dtype, const Shape& shape,
                    const std::vector<double>& values) {
        return input(name, Tensor::ofNumbers(dtype, shape, values));
    }
    Pipeline& step(const std::string& name, const std::string& op,
                   const std::map<std::string, std::string>& inputs, const Settings& attrs = {},
                   const std::string& like = {}) {
        Step& added =
            experiment.steps.emplace_back(Step{.name = name, .op = op, .attrs = attrs, .like = like});
        for (const auto& [port, reference] : inputs) added.inputs[port] = Reference::parse(reference);
        return *this;
    }

    RunResult run(const std::string& reference, const std::string& backend = "cpu") const {
        return sharedExecutor().run({experiment,
                                     {.backend = backend, .forward = 0},
                                     {Reference::parse(reference)},
                                     AlsoReport::Everything});
    }
    Tensor tensor(const std::string& reference, const std::string& backend = "cpu") const {
        const RunResult result = run(reference, backend);
        if (!result.missing.empty()) throw Error(result.missing.begin()->second);
        return result.tensors.begin()->second;
    }

    /// Returns "int64 2: 3 0", or the error, provided that all three backends agree on it.
    QString operator[](const std::string& reference) const {
        QString agreed;
        for (const std::string& backend : everyBackend) {
            const RunResult result = run(reference, backend);
            const Tensor* got = result.find(Reference::parse(reference));
            const QString text = got ? QString::fromStdString(specText(got->spec())) + ": " + valuesOf(*got)
                                     : QString::fromStdString(result.missing.begin()->second);
            if (!agreed.isNull() && text != agreed)
                return agreed + ", but on " + backend.c_str() + ' ' + text;
            agreed = text;
        }
        return agreed;
    }

    QString findings() const {
        std::string codes;
        for (const Finding& finding : run(experiment.steps.back().name).findings)
            codes += finding.step + ':' + finding.code + ' ';
        return QString::fromStdString(codes).trimmed();
    }

    Experiment experiment;
};

/// Returns the message of the Error that `action` throws.
template <class Action>
QString errorOf(Action action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

} // namespace loupe::testing
