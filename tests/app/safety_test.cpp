#include <QDir>
#include <QProcess>
#include <QTemporaryDir>

#include "tests/suite.h"

/// Runs shell lines beside a copy of the coins sample, with the program as `loupe`.
class SafetyTest : public QObject {
    Q_OBJECT

    static QString outputOf(const QString& script) {
        const QTemporaryDir folder;
        QProcess shell;
        shell.setWorkingDirectory(folder.path());
        shell.setProcessChannelMode(QProcess::MergedChannels);
        shell.start("bash", {"-c",
                             R"(program=$0; loupe() { "$program" "$@"; }; export XDG_DATA_HOME=$PWD/data; )"
                             R"(cp "$1"/coins.{png,csv} .; cp "$1"/coins.loupe.json e.json; )" +
                                 script,
                             PROGRAM, SOURCE_DIR "/datasets"});
        shell.waitForFinished(-1);
        return shell.readAll().trimmed();
    }

private slots:
    void outcomes_data() {
        QTest::addColumn<QString>("script");
        QTest::addColumn<QString>("expected");
        QTest::newRow("a framework with no rules")
            << "loupe new nms coins.csv -o n.json; loupe compare n.json --with caffe2; echo $?"
            << "cannot compare with Caffe2: it has no rules for kept\n2";
        QTest::newRow("a backend and itself") << "loupe compare e.json --backend cpu --with cpu"
                                              << "This does not test cpu";
        QTest::newRow("a script's data")
            << "cp coins.png bug-data.npz; loupe export e.json grown --input photo=bug-data.npz -o bug.py; "
               "cmp coins.png bug-data.npz && ! test -e bug.py && echo whole"
            << "is the file of input photo; choose another name\nwhole";
        QTest::newRow("an overridden input")
            << "cp coins.png other.png; loupe export e.json grown --input photo=other.png -o coins.png"
            << "own file for input photo";
        QTest::newRow("the other side") << "loupe export e.json kept -o mine.csv; mv mine.csv mine.svg; "
                                           "loupe export e.json kept --with mine.svg -o mine.svg"
                                        << "is the file of --with";
        QTest::newRow("an expected result")
            << R"(loupe run e.json --save photo=p.npy >/dev/null; echo '{"version": 1, "steps": [], "inputs": )"
               R"({"x": {"file": "p.npy"}}, "expect": {"x": {"file": "p.npy"}}}' >x.json; loupe export x.json -o p.npy)"
            << "is what is expected of x";
        QTest::newRow("a backup")
            << "cp e.json first; loupe new cast coins.png -o e.json; loupe new where coins.png -o e.json; "
               "loupe new where coins.png -o e.json; cmp first e.json.bak && echo e.json*"
            << "is kept as e.json.bak2\ne.json e.json.bak e.json.bak2";
        QTest::newRow("a reader who leaves") << "loupe run e.json --print photo --save kept=k.csv | head -1 "
                                                ">/dev/null; echo ${PIPESTATUS[0]} k.*"
                                             << "141 k.csv";
        QTest::newRow("an interrupted write")
            << "mkdir out; mkfifo out/misses.csv; s=$1/../tests/truth/scenes; "
               "\"$program\" evaluate --results \"$s\"/results.json --truth \"$s\"/truth.json --out out "
               ">/dev/null & "
               "until ls out/.*.tmp >/dev/null 2>&1 || ! kill -0 $!; do sleep 0.02; done; kill $!; wait $!; "
               "echo $? $(ls -A out) ."
            << "143 misses.csv .";
        QTest::newRow("bundles are pruned, but not one that a saved experiment reads")
            << "loupe new nms coins.csv -o n.json; loupe export n.json -o n.zip; loupe export n.json -o "
               "mine.csv; "
               "loupe diagnose n.zip kept mine.csv -o saved.json >/dev/null; "
               "for i in $(seq 10); do loupe export n.json --set kept.max_output_size=$i -o b.zip; loupe run "
               "b.zip >/dev/null; done; "
               "loupe run saved.json >/dev/null && echo $(ls -d data/tensorloupe/bundles/*/ | wc -l) folders"
            << "9 folders";
        QTest::newRow("a photo with no boxes")
            << "loupe new nms coins.png coins.csv -o n.json; "
               R"(sed -i 's/"coins.csv"/"next.csv", "no_boxes_for": "next.png"/' n.json; )"
               "grep -q next.png n.json && loupe run n.json --print kept.count --json >/dev/null; echo "
               "status $?"
            << "status 0";
        QTest::newRow("a baseline, which is saved without the flags")
            << "loupe baseline e.json kept --set kept.max_output_size=20; loupe compare e.json --with "
               "baseline; echo $?"
            << "Since the baseline, 4 boxes are new. The two share 20 boxes.";
        QTest::newRow("a report of the selection") << "loupe export e.json kept --at 1591 -o r.md; cat r.md"
                                                   << "Why box 1591 is suppressed";
        QTest::newRow("a stale display")
            << "DISPLAY=:4093 QT_QPA_PLATFORM=xcb loupe; echo $?"
            << "cannot open the display \":4093\"; the verbs that --help lists need none\n2";
    }
    void outcomes() {
        QFETCH(QString, script);
        QFETCH(QString, expected);
        const QString output = outputOf(script);
        QVERIFY2(output.contains(expected), qPrintable(output));
    }
};

REGISTER_SUITE(SafetyTest);
#include "safety_test.moc"
