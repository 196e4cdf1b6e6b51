#include <algorithm>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include "app/verbs.h"
#include "engine/io/temporary_files.h"
#include "kernels/buffer.h"
#include "kernels/error.h"

namespace loupe {
namespace {

volatile std::sig_atomic_t readerHasLeft = 0;

struct Verb {
    std::string name;
    std::string summary;
    ExitStatus (*run)(Command&);
};

const std::vector<Verb>& verbs() {
    static const std::vector<Verb> all{
        {"new", "Start an experiment from files, as dropping them and clicking an op does.", newVerb},
        {"run", "Run an experiment, and check its expect block.", runVerb},
        {"compare", "Compare with a backend, framework, setting, precision or file.", compareVerb},
        {"evaluate", "Score detections against labels, and trace each miss to its step.", evaluateVerb},
        {"diagnose", "Find the settings that reproduce your own result.", diagnoseVerb},
        {"capture", "Run a Python script unchanged, and record its calls as an experiment.", captureVerb},
        {"shrink", "Reduce a disagreement to the least input that shows it.", shrinkVerb},
        {"explain", "Say why one element or box of a step is what it is.", explainVerb},
        {"baseline", "Freeze a result in the experiment, to compare with later.", baselineVerb},
        {"types", "Show what float16, bfloat16, float8, int8 and uint8 would do to a tensor.", typesVerb},
        {"info", "Print what a file holds and how it was read.", infoVerb},
        {"export", "Save a figure, a report, data, a script or a bundle.", exportVerb},
        {"ops", "List the ops, or describe one.", opsVerb},
        {"devices", "List the backends and the OpenCL devices.", devicesVerb},
    };
    return all;
}

ExitStatus dispatch(const Words& arguments) {
    const std::string first = arguments.empty() ? "" : arguments.front();
    if (const auto verb = std::ranges::find(verbs(), first, &Verb::name); verb != verbs().end()) {
        Command command("tensorloupe " + verb->name, verb->summary, {arguments.begin() + 1, arguments.end()});
        return verb->run(command);
    }

    Words names;
    std::string footer = "Verbs, none of which needs a display:\n";
    for (const Verb& verb : verbs()) {
        names.push_back(verb.name);
        footer += fmt::format("  {:<10}{}\n", verb.name, verb.summary);
    }
    std::error_code unreadable;
    const bool isBareWord = !first.empty() && first.find_first_of("-./") == std::string::npos;
    if (isBareWord && !std::filesystem::exists(first, unreadable))
        throw Error(unknownWord("verb", first, names));

    Command command("tensorloupe", "TensorLoupe: a debugger for vision models and the ops around them.",
                    arguments);
    command.setFooter(footer +
                      "\nSee 'tensorloupe VERB --help'. Exit status: 0 fine, 1 a difference, 2 bad input or "
                      "a failed step.");
    return windowVerb(command);
}

} // namespace
} // namespace loupe

int main(int argc, char** argv) {
    using namespace loupe;
    // Passing a limit on file sizes is then an error like a full disk.
    std::signal(SIGXFSZ, SIG_IGN);
    std::signal(SIGPIPE, [](int) { readerHasLeft = 1; });
    removeTemporaryFilesOnSignals();
    try {
        memoryBudget(); // Throws here, and not in some worker, if it was set wrongly.
        const ExitStatus status = dispatch({argv + 1, argv + argc});
        if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
        if (readerHasLeft == 0) fail("cannot write to standard output");
        std::signal(SIGPIPE, SIG_DFL);
        return std::raise(SIGPIPE);
    } catch (const ExitStatus status) {
        return status;
    } catch (const std::exception& error) {
        printMessage(error.what());
        return Failed;
    }
}
