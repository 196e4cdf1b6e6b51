#include <QApplication>
#include <QClipboard>

#include "engine/graph/baselines.h"
#include "engine/op_api/op.h"
#include "ui/common/prompts.h"
#include "ui/common/text.h"
#include "ui/document/importer.h"
#include "ui/menus/menu_builder.h"
#include "ui/scene/difference.h"

namespace loupe {
namespace {

/// Returns the step's first setting, as a start for the user to change.
QString exampleSetting(const Document& document) {
    const Step* step = document.selectedStep();
    if (!step) return {};
    for (const Attribute& attribute : opOf(*step).attributes) {
        const auto value =
            step->attrs.contains(attribute.name) ? step->attrs.at(attribute.name) : attribute.byDefault;
        if (value) return qt(step->name + '.' + attribute.name + '=' + settingText(*value));
    }
    return {};
}

void askForSetting(QWidget& window, Document& document) {
    QString prompt = "STEP.ATTRIBUTE=VALUE, with commas between several.";
    Words usual;
    for (const Attribute& attribute :
         document.selectedStep() ? opOf(*document.selectedStep()).attributes : std::vector<Attribute>{}) {
        if (!attribute.rare) usual.push_back(attribute.name);
    }
    if (!usual.empty())
        prompt +=
            qt(fmt::format(" This step has {}; the form's tooltips name the rest.", listed(usual, "and")));
    askForLine(&window, "Compare with another setting", prompt, exampleSetting(document),
               [&document](const QString& text) -> Refusal {
                   try {
                       if (!text.contains('=')) fail("a setting has the form STEP.ATTRIBUTE=VALUE");
                       withSettings(document.experiment(), CompareTarget::parse(text.toStdString()).settings);
                   } catch (const Error& error) {
                       return qt(error.what());
                   }
                   document.compareWith(WithVariation{text.toStdString()});
                   return {};
               });
}

void askForResult(QWidget& window, const Document& document, Importer& importer) {
    askForPaths(&window, "What your own code gave for " + qt(document.selected()), {},
                QFileDialog::ExistingFile,
                [&importer](const QStringList& paths) { importer.open(paths, Destination::ownResult()); });
}

} // namespace

void fillCompareMenu(const MenuBuilder& builder, QMenu& menu, Importer& importer, QAction& shrink) {
    const auto addTarget = [&](QMenu& into, const std::string& target, const QString& title) {
        return builder.add(
            into, {"compare." + qt(target), title},
            [builder, with = parseComparedWith(target)] { builder.document.compareWith(with); });
    };
    builder.add(menu, {"compare.result", "&My result, to diagnose it…"},
                [builder, &importer] { askForResult(builder.window, builder.document, importer); });
    builder.add(menu, {"compare.pasted", "&Paste my result", Qt::CTRL | Qt::SHIFT | Qt::Key_V}, [&importer] {
        if (const QMimeData* mime = QApplication::clipboard()->mimeData())
            importer.open(*mime, Destination::ownResult());
    });
    builder.add(menu, {"compare.model", "Another &model, layer by layer…"}, [builder, &importer] {
        askForPaths(
            &builder.window, "An .onnx file to compare with", {}, QFileDialog::ExistingFile,
            [&importer](const QStringList& paths) { importer.open(paths, Destination::ownResult()); });
    });
    menu.addSeparator();
    builder.addForStep(menu, {"freezeBaseline", "&Freeze this result as a baseline"},
                       [&importer] { importer.freezeBaseline(); });
    QAction* since = builder.add(menu, {"compare.baseline", "The base&line"}, [&document = builder.document] {
        document.compareWith(WithInput{baselineOf(document.experiment(), document.view().subject)->name});
    });
    enableWhen(since, builder.document, &Document::viewChanged, [&document = builder.document] {
        return baselineOf(document.experiment(), document.view().subject) != nullptr;
    });
    menu.addSeparator();
    addTarget(menu, comparedWithText(WithAllFrameworks{}), "&All frameworks");
    QMenu& oneFramework = *menu.addMenu("&One framework");
    std::map<std::string, QAction*> frameworks;
    for (const std::string& framework : allFrameworks())
        frameworks[framework] = addTarget(oneFramework, framework, qt(frameworkTitle(framework)));
    const auto enableFrameworks = [frameworks, &document = builder.document] {
        const Experiment compared = leadingTo(document.experiment(), document.selected());
        for (const auto& entry : frameworks) {
            entry.second->setEnabled(std::ranges::any_of(
                compared.steps, [&](const Step& step) { return canBeLike(step, entry.first); }));
        }
    };
    QObject::connect(&builder.document, &Document::viewChanged, &menu, enableFrameworks);
    enableFrameworks();
    oneFramework.addSeparator();
    addTarget(oneFramework, "default", "The default rules");
    menu.addSeparator();
    QMenu& backends = *menu.addMenu("Another &backend");
    for (const auto& [name, title] :
         {std::pair{"cpu", "CPU"}, {"opencl", "OpenCL"}, {"reference", "Reference"}})
        addTarget(backends, name, title);
    QMenu& precisions = *menu.addMenu("Floats held in a lower &precision");
    for (const std::string& precision : targetPrecisions)
        addTarget(precisions, precision, precision == "int8" ? "Quantised int8" : qt(precision));
    QMenu& settings = *menu.addMenu("Another &setting");
    builder.add(settings, {"compare.setting", "&Type any setting…"},
                [builder] { askForSetting(builder.window, builder.document); });
    offerSettings(settings, builder.document);
    menu.addSeparator();
    menu.addAction(&shrink);
}

} // namespace loupe
