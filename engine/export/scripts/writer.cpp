#include "engine/export/scripts/writer.h"
#include "engine/graph/steps.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/io/arrays/npy.h"
#include "engine/io/zip_archive.h"

namespace loupe::scripts {
namespace {

constexpr Index mostWrittenOut = 1000;

struct Framework {
    std::string_view needs;
    std::string_view version;
};

const Framework& frameworkNamed(std::string_view name) {
    static const std::map<std::string_view, Framework> frameworks{
        {"caffe2", {"pip install numpy 'torch<2'", "torch.__version__"}},
        {"mmcv", {"pip install numpy torch mmcv", "mmcv.__version__"}},
        {"numpy", {"pip install numpy", "np.__version__"}},
        {"onnxruntime", {"pip install numpy onnx onnxruntime", "ort.__version__"}},
        {"opencv", {"pip install numpy opencv-python", "cv2.__version__"}},
        {"scipy", {"pip install numpy scipy", "scipy.__version__"}},
        {"tensorflow", {"pip install numpy tensorflow", "tf.__version__"}},
        {"tfjs", {"npm install @tensorflow/tfjs", "tf.version.tfjs"}},
        {"torch", {"pip install numpy torch torchvision", "torch.__version__"}},
        {"ultralytics", {"pip install numpy torch torchvision", "\"rules on PyTorch \" + torch.__version__"}},
    };
    return frameworks.at(name);
}

constexpr std::string_view pythonEnding = R"(
theirs = np.asarray(theirs)
print({0}, {1}, "gives", theirs.dtype, theirs.shape)
print(theirs)
print("TensorLoupe gives", ours.dtype, ours.shape)
print(ours)
if theirs.shape != ours.shape:
    raise SystemExit("Different: the shapes are not the same.")
wrong = np.flatnonzero(~({2} | ((theirs != theirs) & (ours != ours))))
if wrong.size:
    at = wrong[0]
    raise SystemExit(f"Different: {{wrong.size}} of {{ours.size}}; element {{at}} is {{theirs.flat[at]}}, not {{ours.flat[at]}}.")
print("{3}")
)";

constexpr std::string_view javaScriptEnding = R"(
  console.log({0}, {1}, "gives", theirs.dtype, theirs.shape);
  theirs.print();
  console.log("TensorLoupe gives", ours.dtype, ours.shape);
  ours.print();
  if (String(theirs.shape) !== String(ours.shape)) return "Different: the shapes are not the same.";
  const a = theirs.dataSync(), b = ours.dataSync();
  const wrong = [...a.keys()].filter((i) => !({2} || (a[i] !== a[i] && b[i] !== b[i])));
  const at = wrong[0];
  if (wrong.length) return `Different: ${{wrong.length}} of ${{b.length}}; element ${{at}} is ${{a[at]}}, not ${{b[at]}}.`;
  console.log("{3}");
}}

main().then((difference) => {{
  if (difference) console.error(difference);
  process.exitCode = difference ? 1 : 0;
}});
)";

std::string indented(std::string_view lines) {
    std::string text;
    for (const char c : lines)
        text.append(c != '\n' && (text.empty() || text.back() == '\n') ? "  " : "") += c;
    return text;
}

} // namespace

std::string Writer::variable(std::string_view preferredName) {
    std::string stem;
    for (const char c : preferredName.substr(0, 40)) {
        const bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
        stem += plain ? c : '_';
    }
    std::string name = stem;
    for (int number = 2; !variables_.insert(name).second; ++number) name = stem + std::to_string(number);
    return name;
}

Value Writer::data(std::string_view preferredName, const Tensor& given) {
    const Tensor tensor = asNumPyHoldsIt(given);
    const std::string name = variable(preferredName);
    const bool large = tensor.size() > mostWrittenOut && !(isJavaScript() && given.dtype() == DType::String);
    if (large) large_[name] = tensor;
    if (!isJavaScript()) {
        definitions_ += fmt::format("{} = {}\n", name, large ? "saved[\"" + name + "\"]" : arrayText(tensor));
        return {name, tensor.spec()};
    }
    const std::string values =
        large ? "saved." + name + ".map(Number)" : wrappedList(literalsOf(language(), tensor));
    definitions_ += fmt::format("const {} = {};\n", name, tfjsTensorText(values, tensor.spec()));
    const DType dtype = nearestInTfjs(given.dtype());
    if (dtype != given.dtype() && preferredName != "ours")
        note(fmt::format("TF.js has no {}, so {} stands in for it.", nameOf(given.dtype()), nameOf(dtype)));
    return {name, {dtype, tensor.shape()}};
}

void Writer::note(const std::string& sentence) {
    if (std::ranges::count(notes, sentence) == 0) notes.push_back(sentence);
}

Attributes Writer::rulesFor(const Step& step, const Words& passed) {
    const Op& op = opOf(step);
    const Attributes ours =
        attributesOf(step, [&](const Reference& source) { return result.tensors.at(source); });
    Settings given;
    for (const std::string& name : passed) {
        if (ours.has(name)) given[name] = ours.at(name);
    }
    Attributes theirs = op.resolve(given, frameworkFamily(step.like) == framework ? step.like
                                          : op.findFramework(framework)           ? framework
                                                                                  : "");
    for (const Attribute& attribute : op.attributes) {
        const auto valueIn = [&](const Attributes& attrs) {
            return attrs.has(attribute.name) ? settingText(attrs.at(attribute.name)) : attribute.whenUnset;
        };
        if (valueIn(ours) == valueIn(theirs)) continue;
        note(fmt::format("{} has no setting for {}: it is {} in step {}, and {} there.", title(),
                         attribute.name, valueIn(ours), literalOf(step.name), valueIn(theirs)));
    }
    return theirs;
}

std::string Writer::comments(const Step& step, const std::string& dataFile) const {
    // Python looks for an encoding in the first two lines, so users' text starts below them.
    Words lines{fmt::format("Repeats a TensorLoupe {} step in {}, and exits with 1 if the results differ.",
                            step.op, title()),
                fmt::format("Needs: {}{}", frameworkNamed(framework).needs, alsoNeeds),
                "Step: " + literalOf(step.name) +
                    (experiment.title.empty() ? "" : " of " + literalOf(experiment.title))};
    if (!large_.empty()) lines.push_back(fmt::format("Keep {} beside this file.", literalOf(dataFile)));
    if (!notes.empty()) lines.emplace_back("The results may differ for these reasons:");
    for (const std::string& sentence : notes) lines.push_back("- " + sentence);
    std::string text;
    for (const std::string& line : lines) text += fmt::format("{} {}\n", isJavaScript() ? "//" : "#", line);
    return text;
}

std::string Writer::text(const Step& step, const std::string& dataFile) const {
    const std::string_view verdict = approximate ? "The same, to within rounding." : "The same.";
    const std::string_view version = frameworkNamed(framework).version;
    std::string text = comments(step, dataFile);
    if (isJavaScript()) {
        text += "const tf = require(\"@tensorflow/tfjs\");\n";
        if (!large_.empty()) text += fmt::format("const saved = require({});\n", literalOf("./" + dataFile));
        return text + "\nasync function main() {\n  await tf.setBackend(\"cpu\");\n" +
               indented(definitions_ + '\n' + body_) +
               fmt::format(javaScriptEnding, literalOf(title()), version,
                           approximate
                               ? "a[i] === b[i] || Math.abs(a[i] - b[i]) <= 1e-6 + 1e-5 * Math.abs(b[i])"
                               : "a[i] === b[i]",
                           verdict);
    }
    text += large_.empty() ? "import numpy as np\n" : "from pathlib import Path\n\nimport numpy as np\n";
    for (const std::string& line : imports_) text += line + '\n';
    text += '\n';
    if (!large_.empty())
        text += fmt::format("saved = np.load(Path(__file__).with_name({}))\n", literalOf(dataFile));
    const bool narrow = isNarrowFloat(result.reports.at(step.name).spec.dtype);
    const std::string close =
        fmt::format("np.isclose(theirs, ours, {})", narrow ? "rtol=1e-2, atol=1e-3" : "rtol=1e-5, atol=1e-6");
    return text + definitions_ + '\n' + body_ +
           fmt::format(pythonEnding, literalOf(title()), version, approximate ? close : "(theirs == ours)",
                       verdict);
}

std::string Writer::dataFileBytes(const JobControl& control) const {
    if (large_.empty()) return {};
    if (!isJavaScript()) {
        std::vector<io::ZipMember> arrays;
        for (const auto& [name, tensor] : large_) arrays.push_back({name + ".npy", npyFileBytes(tensor)});
        return io::zipped(arrays, control);
    }
    Words members;
    for (const auto& [name, tensor] : large_) {
        reportProgress(control, std::ssize(members), std::ssize(large_));
        Words values = literalsOf(language(), tensor);
        for (std::string& value : values) {
            if (value == "NaN" || value.ends_with("Infinity")) value = literalOf(value);
        }
        members.push_back(fmt::format("\"{}\": [{}]", name, fmt::join(values, ",")));
    }
    return fmt::format("{{{}}}\n", fmt::join(members, ",\n "));
}

} // namespace loupe::scripts
