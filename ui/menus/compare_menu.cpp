#include <QPushButton>

#include "engine/op_api/op.h"
#include "ui/menus/menu_builder.h"
#include "ui/prompts.h"
#include "ui/render/difference.h"
#include "ui/text.h"

namespace loupe {
namespace {

/// A start for the user to change: the step's first number.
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

void askForSetting(MainWindow& window) {
    Document& document = window.document();
    QString prompt = "STEP.ATTRIBUTE=VALUE, with commas between several.";
    Words usual;
    for (const Attribute& attribute : document.selectedStep()
                                          ? findOp(document.selectedStep()->op)->attributes
                                          : std::vector<Attribute>{}) {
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
                   document.compareWith(text.toStdString());
                   return {};
               });
}

void askForResult(MainWindow& window) {
    askForPaths(&window, "What your own code gave for " + qt(window.document().selected()), {},
                QFileDialog::ExistingFile, [&window](const QStringList& paths) {
                    window.importer().open(paths, std::string(asOwnResult));
                });
}

} // namespace

void addCompareMenu(MenuBuilder& builder, QMenu& menu) {
    MainWindow* window = &builder.window;
    builder.needsContents(menu.menuAction())->setObjectName("compare");
    const auto addTarget = [&](QMenu& into, std::string_view against, const QString& title) {
        builder.add(into, "compare." + qt(against), title, {},
                    [window, against = std::string(against)] { window->document().compareWith(against); });
    };
    builder.add(menu, "compare.result", "&My result, to diagnose it…", {}, [=] { askForResult(*window); });
    menu.addSeparator();
    addTarget(menu, allFrameworksTarget, "&All frameworks");
    for (const std::string& framework : allFrameworks())
        addTarget(menu, framework, qt(frameworkTitle(framework)));
    addTarget(menu, "default", "The default rules");
    menu.addSeparator();
    QMenu& backends = *menu.addMenu("Another &backend");
    for (const auto& [name, title] :
         {std::pair{"cpu", "CPU"}, {"opencl", "OpenCL"}, {"reference", "Reference"}})
        addTarget(backends, name, title);
    QMenu& precisions = *menu.addMenu("Floats held in a lower &precision");
    for (const std::string& precision : targetPrecisions)
        addTarget(precisions, precision, precision == "int8" ? "Quantised int8" : qt(precision));
    builder.add(menu, "compare.setting", "Another &setting…", {}, [=] { askForSetting(*window); });
    menu.addSeparator();
    QAction* shrink = builder.add(menu, "shrinkDifference", "S&hrink this difference…", {},
                                  [=] { window->findChild<QPushButton*>("shrink")->click(); });
    shrink->setEnabled(false);
    QObject::connect(&window->presenter(), &Presenter::sceneChanged, shrink,
                     [=] { shrink->setEnabled(window->investigator().canShrink()); });
    window->findChild<QPushButton*>("against")->setMenu(&menu);
}

} // namespace loupe
