#include "app/run_options.h"
#include "app/verbs.h"
#include "engine/io/json.h"
#include "engine/io/npy.h"
#include "engine/io/text/cells.h"
#include "ui/launch.h"

namespace loupe {
namespace {

void readSize(const std::string& text, PictureRequest& picture) {
    constexpr int smallest = 200;
    constexpr int largest = 16384;
    const auto extentIn = [&](std::string_view digits) {
        const std::optional<std::int64_t> extent = integerIn(digits);
        if (!extent || *extent < smallest || *extent > largest) {
            fail("--size must be WIDTH or WIDTHxHEIGHT, each from {} to {}, got \"{}\"", smallest, largest,
                 text);
        }
        return static_cast<int>(*extent);
    };
    const std::size_t cross = text.find('x');
    picture.width = extentIn(text.substr(0, cross));
    if (cross != std::string::npos) picture.height = extentIn(text.substr(cross + 1));
}

void exportTensor(RunRequest request, const Reference& reference, const std::string& file) {
    request.wanted = {reference};
    const RunResult result = Executor().run(request);
    if (!result.find(reference)) fail("{}: {}", reference.text(), result.missing.at(reference));
    saveNpy(file, *result.find(reference));
}

} // namespace

ExitStatus exportVerb(Command& command) {
    const RunOptions options(command);
    std::string subject, file, size;
    PictureRequest picture{.view = viewNames().front()};
    command.positional("REF", subject, "The input, step or output. Default: the last step.", false);
    command.option("-o,--output", "FILE", file, "A .png for the picture, or a .npy for the values.", true);
    command.choice("--view", picture.view, viewNames(), "Which picture. Default: before-after.");
    command.option("--size", "WIDTH[xHEIGHT]", size,
                   "In pixels. Default: 1600, and the height that it needs.");
    command.parse();
    if (!file.ends_with(".png") && !file.ends_with(".npy"))
        fail("{}: the name must end in .png or .npy", file);
    if (!size.empty()) readSize(size, picture);

    const RunRequest request = options.request();
    const Words names = request.experiment.names();
    if (names.empty()) fail("the experiment is empty");
    picture.subject = Reference::parse(subject.empty() ? names.back() : subject);
    validate(request.experiment, picture.subject);
    if (file.ends_with(".npy")) {
        exportTensor(request, picture.subject, file);
    } else {
        exportPicture(request.experiment, request.settings, picture, file);
    }
    if (options.json) fmt::print("{{\"file\": {}}}\n", jsonString(file));
    return Fine;
}

} // namespace loupe
