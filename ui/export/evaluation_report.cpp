#include "ui/export/evaluation_report.h"

#include "engine/evaluation/output_folder.h"
#include "engine/evaluation/wording.h"
#include "ui/charts/charts.h"
#include "ui/charts/tile.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

namespace loupe::report {
namespace {

using namespace evaluation;
using charts::Focus;
using enum Table::Style;

Illustration illustrationOf(const QString& title, double height, std::function<void(QPainter&)> paint) {
    return {[=] {
        return Drawing{.size = {width, height}, .title = title, .paint = [paint](QPainter& painter) {
                           const theme::Scope onPaper(theme::light);
                           paint(painter);
                       }};
    }};
}

class EvaluationWriter {
public:
    EvaluationWriter(const Evaluation& evaluation, const std::stop_token& stop)
        : evaluation_(evaluation), score_(evaluation.here), stop_(stop) {}

    Contents write() && {
        contents_.title = qt(evaluation_.subject) + " against " + fileNameOf(evaluation_.dataset.truth);
        contents_.add(Heading{1, contents_.title});
        addScore();
        addWarnings();
        contents_.add(Heading{2, "Where the score goes"});
        addCharts("Causes of errors, and precision against recall",
                  {{charts::paintCauses, 390}, {charts::paintCurves, 260}});
        if (!evaluation_.sweep.empty()) addSweep();
        addSheets();
        addClasses();
        addMethod();
        return std::move(contents_);
    }

private:
    void addScore() {
        contents_.add(Paragraph{qt(headlineOf(score_) + ' ' + comparisonText(evaluation_)).trimmed()});
        if (!evaluation_.isComplete())
            contents_.add(
                Alert{"Unfinished",
                      {},
                      qt(fmt::format("Only {} of {} were scored.", grouped(score_.images),
                                     counted(static_cast<Index>(evaluation_.truth().size()), "image")))});
        Table table{{{"", Text},
                     {"AP", Number},
                     {"AP50", Number},
                     {"AP75", Number},
                     {"small", Number},
                     {"medium", Number},
                     {"large", Number},
                     {"AR100", Number}}};
        const auto addRow = [&](const std::string& name, const CocoNumbers& coco) {
            QStringList& row = table.rows.emplace_back(QStringList{qt(name)});
            for (const std::size_t i : {0, 1, 2, 3, 4, 5, 8}) row << qt(scoreText(coco.values[i]));
        };
        addRow(evaluation_.subject, score_.coco);
        if (evaluation_.there) addRow("with " + evaluation_.thereTitle, evaluation_.there->coco);
        contents_.add(table);
    }

    void addWarnings() {
        constexpr std::size_t mostListed = 20;
        for (const DatasetFinding& finding : evaluation_.remarks.findings)
            contents_.add(Alert{"Finding", qt(finding.code), qt(finding.message)});
        Words failures = failuresText(evaluation_);
        if (failures.empty()) return;
        const QString title = qt(counted(std::ssize(failures), "image") + " failed");
        if (failures.size() > mostListed) {
            failures.resize(mostListed);
            failures.emplace_back("evaluation.json lists the rest.");
        }
        contents_.add(Alert{title, "each counts as finding nothing", joined(failures, "\n"), true});
    }

    void addCharts(const QString& title, const std::vector<std::pair<charts::Chart*, double>>& row,
                   double height = charts::chartHeight) {
        contents_.add(
            illustrationOf(title, height, [row, height, &evaluation = evaluation_](QPainter& painter) {
                double left = 0;
                for (const auto& [chart, across] : row) {
                    chart(painter, {left, 0, across, height}, evaluation, std::nullopt);
                    left += across + 30;
                }
            }));
    }

    void addSweep() {
        contents_.add(Heading{2, "Sweep", qt(evaluation_.sweptSetting)});
        contents_.add(Paragraph{qt(sweepText(evaluation_))});
        addCharts("The score at each value", {{charts::paintSweep, width}}, 220);
    }

    void addSheet(const Focus& focus, const QString& title, const QString& remark, std::size_t rows) {
        constexpr std::size_t across = 6;
        constexpr double gap = 8, side = (width + gap) / across - gap,
                         pitch = side + charts::captionHeight + gap;
        const std::vector<std::size_t> places = errorsIn(evaluation_, focus);
        if (places.empty()) return;
        auto tiles = std::make_shared<std::vector<std::pair<charts::Tile, QImage>>>();
        for (std::size_t i = 0; i < std::min(places.size(), across * rows); ++i) {
            const charts::Tile tile = tileOf(evaluation_, focus, places[i]);
            tiles->emplace_back(tile, cropper_.crop(tile, static_cast<int>(1.5 * side), stop_));
        }
        contents_.add(Heading{3, title, qt(grouped(std::ssize(places)))});
        contents_.add(Paragraph{
            remark +
                (tiles->size() < places.size() ? QString(" These are the worst %1.").arg(tiles->size()) : ""),
            true});
        const auto lines = static_cast<int>((tiles->size() + across - 1) / across);
        contents_.add(illustrationOf(title, lines * pitch, [tiles](QPainter& painter) {
            for (std::size_t i = 0; i < tiles->size(); ++i) {
                const auto column = static_cast<int>(i % across), row = static_cast<int>(i / across);
                paintTile(painter, {column * (side + gap), row * pitch, side, side}, (*tiles)[i].first,
                          (*tiles)[i].second);
            }
        }));
    }

    template <std::size_t count>
    void addGroup(Focus::Group group, const std::array<Tally, count>& tallies,
                  const std::array<ErrorWords, count>& words, std::size_t rows) {
        for (std::size_t reason = 0; reason < count; ++reason) {
            addSheet({group, reason}, qt(words[reason].title),
                     qt(fmt::format("{} Mending them all would add {:.3f} to AP50.", words[reason].meaning,
                                    tallies[reason].gain)),
                     rows);
        }
    }

    void addSheets() {
        if (!evaluation_.lost.empty() || !evaluation_.gained.empty()) {
            contents_.add(Heading{2, "With " + qt(evaluation_.thereTitle)});
            addSheet({Focus::Group::Lost}, "Lost",
                     "Each has its cause with " + qt(evaluation_.thereTitle) + '.', 2);
            addSheet({Focus::Group::Gained}, "Gained", "Each has its cause in this experiment.", 2);
        }
        if (!score_.missed.empty()) {
            contents_.add(Heading{2, "Missed objects",
                                  "largest first; the label is orange, and the box concerned blue"});
            addGroup(Focus::Group::Missed, score_.causes, causeWords, 2);
        }
        if (score_.spurious.empty()) return;
        contents_.add(Heading{2, "Spurious boxes",
                              "most confident first; the box is pink, and the label concerned white"});
        addGroup(Focus::Group::Spurious, score_.kinds, spuriousWords, 1);
    }

    void addClasses() {
        if (score_.classes.table.size() < 2) return;
        contents_.add(Heading{2, "Classes"});
        addCharts("Confusion matrix", {{charts::paintConfusion, 460}}, 400);
        Table table{{{"class", Text},
                     {"objects", Number},
                     {"missed", Number},
                     {"spurious", Number},
                     {"AP", Number},
                     {"AP50", Number}}};
        for (std::size_t place = 0; place < score_.byClass.size(); ++place) {
            const auto& [counts, ap, ap50, curves] = score_.byClass[place];
            if (counts.objects + counts.spurious > 0)
                table.rows.push_back({qt(score_.classes.table[place].name), qt(grouped(counts.objects)),
                                      qt(grouped(counts.missed())), qt(grouped(counts.spurious)),
                                      qt(scoreText(ap)), qt(scoreText(ap50))});
        }
        contents_.add(table);
    }

    void addMethod() {
        contents_.add(Heading{2, "Method"});
        contents_.add(
            Paragraph{"AP and AR follow COCO's rules for boxes. Misses and spurious boxes are counted at an "
                      "IoU of 0.5."});
        if (!evaluation_.remarks.notes.empty()) contents_.add(Paragraph{joined(evaluation_.remarks.notes)});
        Facts facts{{{"truth", fileNameOf(evaluation_.dataset.truth)}}};
        for (const auto& [target, value] : evaluation_.thresholds)
            facts.entries.emplace_back(qt(target), qt(value));
        facts.entries.emplace_back("TensorLoupe", LOUPE_VERSION);
        contents_.add(facts);
    }

    const Evaluation& evaluation_;
    const Score& score_;
    const std::stop_token& stop_;
    charts::Cropper cropper_;
    Contents contents_;
};

} // namespace

Contents contentsOf(const Evaluation& evaluation, const std::stop_token& stop) {
    return EvaluationWriter(evaluation, stop).write();
}

void saveEvaluation(const std::filesystem::path& folder, const Evaluation& evaluation,
                    const JobControl& control) {
    const Contents contents = contentsOf(evaluation, control.stop);
    const QByteArray page = html(contents, {control.stop}), print = pdf(contents, control);
    const auto viewOf = [](const QByteArray& bytes) {
        return std::string_view(bytes.constData(), bytes.size());
    };
    saveEvidence(folder, evaluation, viewOf(page), viewOf(print), control.stop);
}

} // namespace loupe::report
