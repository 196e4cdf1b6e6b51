#pragma once

#include <QDir>
#include <random>

#include "engine/export/data.h"
#include "engine/io/json.h"
#include "tests/engine/pipeline.h"
#include "tests/io/scratch.h"

// The suites of engine/export share these.
namespace loupe::testing {

inline const std::filesystem::path samples = SOURCE_DIR "/datasets";

inline const Words awkwardTexts{"=SUM(A1)", "'=x",        "''+1", "-dog",   "@cat",   "a,b",  "say \"hi\"",
                                "x;=1+1",   "two\nlines", "#1",   "Straße", "'plain", "007x", "<b>&"};

inline QString textOf(const std::filesystem::path& path) {
    return QString::fromStdString(readWholeFile(path));
}

inline QStringList namesIn(const std::filesystem::path& folder) {
    return QDir(folder.c_str()).entryList(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot, QDir::Name);
}

/// Returns a photo of 640×480, and boxes with awkward class names, through an nms step.
inline Experiment detections(const Scratch& scratch, int count, unsigned seed) {
    std::mt19937 random(seed);
    const auto number = [&](float highest) {
        return static_cast<float>(random() % 100000) / 100000 * highest;
    };
    std::string text = "[";
    for (int i = 0; i < count; ++i) {
        const float x = i == 0 ? 0 : number(100), y = number(100);
        text += fmt::format(R"({}{{"x1": {}, "y1": {}, "x2": {}, "y2": {}, "score": {}, "class": {}}})",
                            i == 0 ? "" : ",", x, y, x + 50 + number(400), y + 50 + number(300), number(1),
                            jsonString(awkwardTexts[i % awkwardTexts.size()]));
    }
    saveTensor(scratch.path("photo.png"), Tensor::zeros(DType::UInt8, {480, 640}));
    Pipeline p;
    p.experiment.inputs = {{"photo", {scratch.path("photo.png")}},
                           {"raw", {scratch.write(count == 0 ? "x1,y1,x2,y2,score\n" : text + ']', "raw")}}};
    return p.step("kept", "nms", {{"boxes", "raw.boxes"}, {"scores", "raw.scores"}}).experiment;
}

} // namespace loupe::testing
