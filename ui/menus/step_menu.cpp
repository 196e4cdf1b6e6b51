
#include "engine/edit/arrangement.h"
#include "engine/edit/edits.h"
#include "engine/edit/recipes.h"
#include "engine/edit/starters.h"
#include "engine/graph/groups.h"
#include "engine/op_api/op.h"
#include "ui/common/prompts.h"
#include "ui/common/text.h"
#include "ui/menus/menu_builder.h"
#include "ui/panels/card_list.h"
#include "ui/scene/op_panels.h"
#include "ui/views/viewer.h"

namespace loupe {
namespace {

void addRecipes(const MenuBuilder& builder, QMenu& menu) {
    menu.addSeparator();
    for (const Recipe& recipe : allRecipes()) {
        builder.add(menu, {"add." + qt(recipe.name), qt(recipe.title), {}, plainTip(qt(recipe.summary))},
                    [&document = builder.document, &recipe] {
                        document.command(
                            "Add " + qt(recipe.name), [&](Experiment& experiment, std::string& selected) {
                                selected =
                                    addRecipe(experiment, recipe.name, selected, document.runner().known());
                            });
                    });
    }
    menu.addSeparator();
}

void addOpStep(Document& document, const Op& op) {
    document.command("Add " + qt(op.name), [&](Experiment& experiment, std::string& selected) {
        selected = addStarter(experiment, op, selected, document.runner().known());
    });
}

/// Returns the action that adds each op.
std::map<const Op*, QAction*> addOps(const MenuBuilder& builder, QMenu& menu) {
    std::map<const Op*, QAction*> actions;
    std::map<std::string, QMenu*> groups;
    for (const Op& op : allOps()) {
        QMenu*& group = groups[op.group];
        if (!group) {
            // The first group is the main one, and the rest fold away.
            if (groups.size() == 2) addRecipes(builder, menu);
            group = groups.size() == 1 ? &menu : menu.addMenu(plainLabel(qt(op.group)));
            group->setToolTipsVisible(true);
        }
        actions[&op] = builder.add(*group, {"add." + qt(op.name), qt(op.title), {}, plainTip(qt(op.summary))},
                                   [&document = builder.document, &op] { addOpStep(document, op); });
    }
    return actions;
}

void removeSelected(Document& document) {
    document.command("Remove " + qt(document.selected()), [](Experiment& experiment, std::string& selected) {
        const Step* step = experiment.findStep(selected);
        const std::optional<Reference> source = step ? mainSource(*step) : std::nullopt;
        removeNode(experiment, selected);
        if (source) selected = source->name;
    });
}

void askForGroupName(QWidget& window, Document& document) {
    askForLine(&window, "Rename the group", "What its card calls it", qt(document.selectedStep()->group),
               [&document, step = *document.selectedStep()](const QString& name) {
                   const Refusal refusal =
                       document.edit("Rename a group", [&](Experiment& experiment, std::string&) {
                           renameGroup(experiment, step.name, name.toStdString());
                       });
                   if (refusal.isEmpty())
                       document.setFolded(name.toStdString(), document.isFolded(step.group));
                   return refusal;
               });
}

void addGroupCommands(const MenuBuilder& builder, QMenu& menu) {
    Document* document = &builder.document;
    const auto hasStepAbove = [document](const Step& step) {
        return groupAround(document->experiment(), step.name).begin > 0;
    };
    const auto isGrouped = [](const Step& step) { return !step.group.empty(); };
    builder.addForStep(
        menu, {"group", "&Group with the step above"},
        [document] {
            document->command("Group " + qt(document->selected()), groupWithPrevious);
            document->unfoldAround(document->selected());
        },
        hasStepAbove);
    builder.addForStep(
        menu, {"renameGroup", "Rename the grou&p…"},
        [builder] { askForGroupName(builder.window, builder.document); }, isGrouped);
    builder.addForStep(
        menu, {"ungroup", "Ungr&oup"},
        [document] { document->command("Ungroup " + qt(document->selectedStep()->group), ungroup); },
        isGrouped);
}

} // namespace

QMenu& fillStepMenu(const MenuBuilder& builder, QMenu& menu, CardList& cards, Viewer& viewer) {
    QWidget* window = &builder.window;
    Document* document = &builder.document;
    QMenu& ops = builder.addMenuWhileOpen(menu, "&Add");
    const auto adding = addOps(builder, ops);
    for (const OpLine& line : opTable()) {
        if (line.suggestion)
            viewer.suggest(*adding.at(findOp(line.op)), "try." + qt(line.op), *line.suggestion);
    }

    QAction* rename = builder.addWhileOpen(menu, {"rename", "Re&name…", Qt::Key_F2}, [=] {
        askForLine(window, "Rename", "What other steps call it", qt(document->selected()),
                   [=, former = document->selected()](const QString& name) {
                       // A file that has arrived meanwhile will have taken the selection.
                       document->select(former);
                       return document->renameSelected(name.toStdString());
                   });
    });
    QAction* bypass = builder.addForStep(menu, {"bypass", "&Bypass", Qt::Key_B}, [=] {
        document->command("Bypass " + qt(document->selected()),
                          [](Experiment& experiment, const std::string& selected) {
                              setBypassed(experiment, selected, !isBypassed(*experiment.findStep(selected)));
                          });
    });
    bypass->setCheckable(true);

    QObject::connect(document, &Document::viewChanged, bypass, [=] {
        bypass->setChecked(document->selectedStep() && isBypassed(*document->selectedStep()));
    });
    builder.addWhileOpen(menu, {"moveUp", "Move &up", Qt::ALT | Qt::Key_Up},
                         [=] { document->moveSelected(-1); });
    builder.addWhileOpen(menu, {"moveDown", "Move &down", Qt::ALT | Qt::Key_Down},
                         [=] { document->moveSelected(1); });
    builder.addWhileOpen(menu, {"remove", "&Remove", QKeySequence::Delete},
                         [=] { removeSelected(*document); });

    menu.addSeparator();
    addGroupCommands(builder, menu);
    cards.addActions(menu.actions());
    cards.setContextMenuPolicy(Qt::ActionsContextMenu);
    QObject::connect(&cards, &CardList::renameRequested, rename, &QAction::trigger);
    return ops;
}

} // namespace loupe
