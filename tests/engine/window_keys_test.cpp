#include <fmt/format.h>

#include "engine/edit/arrangement.h"
#include "engine/edit/edits.h"
#include "engine/graph/experiment_file.h"
#include "engine/graph/groups.h"
#include "engine/graph/pins.h"
#include "tests/engine/pipeline.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;

namespace {

Experiment savedAndOpened(const Experiment& experiment) {
    return parseExperiment(experimentText(experiment, "/work"), "/work");
}

/// Gives "[Prepare: a b] c".
QString outlineOf(const Experiment& experiment) {
    Words parts;
    for (const StepGroup& group : groupsOf(experiment)) {
        Words names;
        for (std::size_t place = group.begin; place < group.end; ++place)
            names.push_back(experiment.steps[place].name);
        parts.push_back(group.name.empty() ? names[0]
                                           : fmt::format("[{}: {}]", group.name, fmt::join(names, " ")));
    }
    return fmt::format("{}", fmt::join(parts, " ")).c_str();
}

} // namespace

class WindowKeysTest : public QObject {
    Q_OBJECT

private slots:
    void everyFieldOfAViewIsSaved() {
        const ViewState view{.subject = {"kept", "boxes"},
                             .kind = ViewKind::Difference,
                             .slice = {2, 0, false},
                             .boxes = {3, Fate::NotReached, -7, 0.25},
                             .before = "photo",
                             .focus = Reference{"raw", "scores"},
                             .colourMap = ColourMap::Diverging,
                             .ranges = {{{"photo"}, {-0.5, 200}}},
                             .difference = {WithFile{"/work/a=b.npy"}, DifferenceMode::Wipe, 0.1, 1e-3, 2, 0},
                             .crop = {0.1, 0.2, 0.3, 0.7},
                             .zoom = 3.5,
                             .pickedBox = 0,
                             .pickedPixel = {{4, 5}},
                             .unfoldedGroups = {"<b>\"Decode\""},
                             .annotations = {{"later", "[1]"}}};
        QVERIFY(savedAndOpened({.view = view}).view == view);
    }

    void whatCannotBeReadIsSavedAgainAsItCame() {
        const std::string text = R"({
 "version": 1,
 "figures": {"bad":{"pins":[],"title":7},"good":{"pins":["pin1"],"inset":{"x":0,"y":1,"zoom":3,"mine":1},"mine":true,"theme":"sepia"}},
 "note": ["a","b"],
 "pinned_views": [{"name":3}],
 "view": {"ranges":{"a":[0,1],"b":"auto"},"kind":"dataset","zoom":"far"},
 "inputs": {
  "x": {"file": "x.npy", "letterbox": "yes", "preset": 3}
 },
 "steps": [
  {"name": "s", "op": "where", "inputs": {}, "bypassed_by": "Ann", "class_names": ["cat"], "group": 4, "groups": []}
 ]
}
)";
        const Experiment experiment = parseExperiment(text, "/work");
        QCOMPARE(QString::fromStdString(experimentText(experiment, "/work")), QString::fromStdString(text));
        QVERIFY(errorOf([&] { pinsOf(experiment); }).startsWith("pinned_views, entry 1: expected"));
        QCOMPARE(errorOf([&] { figureNamed(experiment, "bad"); }),
                 R"(figure "bad": "pins" must list the names of pinned views)");
        QCOMPARE(figureNamed(experiment, "good").pins, Words{"pin1"});
        QVERIFY(!isBypassed(experiment.steps[0]));
    }

    void theFilesOfUnreadablePinsFollowTheExperiment() {
        const Experiment experiment =
            parseExperiment(R"({"version": 1, "pinned_views": [7, {"view": {"with": "t.npy"},
            "experiment": {"version": 9, "inputs": {"x": {"file": "x.npy"}}}}]})",
                            "/work/a");
        const std::string moved = experimentText(experiment, "/work");
        QVERIFY(moved.find(R"("with":"file:a/t.npy")") != std::string::npos);
        QVERIFY(moved.find(R"("file":"a/x.npy")") != std::string::npos);
    }

    void groupsStayInOnePiece() {
        Pipeline p;
        p.input("x", DType::Float32, {}, {1});
        for (const char* name : {"a", "b", "c", "d"}) p.step(name, "sqrt", {{"x", "x"}});
        Experiment& experiment = p.experiment;
        QCOMPARE(errorOf([&] { groupWithPrevious(experiment, "a"); }), "there is no step above a");
        groupWithPrevious(experiment, "b");
        renameGroup(experiment, "a", "Prepare");
        groupWithPrevious(experiment, "d");
        QCOMPARE(outlineOf(savedAndOpened(experiment)), "[Prepare: a b] [Group 1: c d]");
        QCOMPARE(errorOf([&] { renameGroup(experiment, "c", "Prepare"); }), R"(the name "Prepare" is taken)");

        addStep(experiment, {"e", "sqrt", {{"x", {"x"}}}}, "b");
        QCOMPARE(outlineOf(experiment), "[Prepare: a e b] [Group 1: c d]");
        moveNode(experiment, "b", 1);
        QCOMPARE(outlineOf(experiment), "[Prepare: a e] [Group 1: c b d]");
        ungroup(experiment, "c");
        moveNode(experiment, "e", 1);
        QCOMPARE(outlineOf(experiment), "[Prepare: a] c e b d");
    }
};

REGISTER_SUITE(WindowKeysTest);
#include "window_keys_test.moc"
