#include <QListWidget>

#include "engine/edit/arrangement.h"
#include "engine/edit/edits.h"
#include "engine/edit/recipes.h"
#include "engine/op_api/op.h"
#include "ui/menus/menu_builder.h"
#include "ui/prompts.h"
#include "ui/text.h"

namespace loupe {
namespace {

void addRecipes(MenuBuilder& builder, QMenu& menu) {
    menu.addSeparator();
    for (const Recipe& recipe : allRecipes()) {
        QAction* action = builder.add(
            menu, "add." + qt(recipe.name), qt(recipe.title), {}, [&document = builder.document, &recipe] {
                document.command(
                    "Add " + qt(recipe.name), [&](Experiment& experiment, std::string& selected) {
                        selected = addRecipe(experiment, recipe.name, selected, document.runner().known());
                    });
            });
        action->setToolTip(plainTip(qt(recipe.summary)));
    }
    menu.addSeparator();
}

void addOps(MenuBuilder& builder, QMenu& menu) {
    std::map<std::string, QMenu*> groups;
    for (const Op& op : allOps()) {
        QMenu*& group = groups[op.group];
        if (!group) {
            // The first group is the main one, and the rest fold away.
            if (groups.size() == 2) addRecipes(builder, menu);
            group = groups.size() == 1 ? &menu : menu.addMenu(plainLabel(qt(op.group)));
            group->setToolTipsVisible(true);
        }
        QAction* action = builder.add(*group, "add." + qt(op.name), qt(op.title), {},
                                      [&window = builder.window, &op] { window.addStep(op.name); });
        action->setToolTip(plainTip(qt(op.summary)));
    }
}

void removeSelected(Document& document) {
    document.command("Remove " + qt(document.selected()), [](Experiment& experiment, std::string& selected) {
        const Step* step = experiment.findStep(selected);
        const std::optional<Reference> source = step ? mainSource(*step) : std::nullopt;
        removeNode(experiment, selected);
        if (source) selected = source->name;
    });
}

} // namespace

void addStepMenu(MenuBuilder& builder, QMenu& menu) {
    MainWindow* window = &builder.window;
    Document* document = &builder.document;
    QMenu* ops = menu.addMenu("&Add");
    builder.needsContents(ops->menuAction())->setObjectName("add");
    addOps(builder, *ops);

    QAction* rename = builder.addForContents(menu, "rename", "Re&name…", Qt::Key_F2, [=] {
        askForLine(window, "Rename", "What other steps call it", qt(document->selected()),
                   [=, former = document->selected()](const QString& name) {
                       // A file that has arrived meanwhile will have taken the selection.
                       document->select(former);
                       return document->renameSelected(name.toStdString());
                   });
    });
    QAction* bypass = builder.add(menu, "bypass", "&Bypass", Qt::Key_B, [=] {
        document->command("Bypass " + qt(document->selected()),
                          [](Experiment& experiment, const std::string& selected) {
                              setBypassed(experiment, selected, !isBypassed(*experiment.findStep(selected)));
                          });
    });
    bypass->setCheckable(true);
    bypass->setEnabled(false);
    QObject::connect(document, &Document::viewChanged, bypass, [=] {
        bypass->setEnabled(document->selectedStep());
        bypass->setChecked(document->selectedStep() && isBypassed(*document->selectedStep()));
    });
    builder.addForContents(menu, "moveUp", "Move &up", Qt::ALT | Qt::Key_Up,
                           [=] { document->moveSelected(-1); });
    builder.addForContents(menu, "moveDown", "Move &down", Qt::ALT | Qt::Key_Down,
                           [=] { document->moveSelected(1); });
    builder.addForContents(menu, "remove", "&Remove", QKeySequence::Delete,
                           [=] { removeSelected(*document); });

    auto* cards = window->findChild<QListWidget*>("cards");
    cards->addActions(menu.actions());
    cards->setContextMenuPolicy(Qt::ActionsContextMenu);
    QObject::connect(cards, &QListWidget::itemDoubleClicked, rename, &QAction::trigger);
}

} // namespace loupe
