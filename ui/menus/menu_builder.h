#pragma once

#include <QMenu>

#include "ui/common/actions.h"
#include "ui/document/document.h"

namespace loupe {

class CardList;
class DatasetScorer;
class Explainer;
class FileCommands;
class Importer;
class Viewer;

/// Declares the commands that no widget owns, and adds them to a menu.
struct MenuBuilder {
    QAction* add(QMenu& menu, const ActionInfo& info, std::function<void()> run) const {
        QAction* action = makeAction(window, info, std::move(run));
        menu.addAction(action);
        return action;
    }
    /// Adds a command that is enabled only while an experiment is open.
    QAction* addWhileOpen(QMenu& menu, const ActionInfo& info, std::function<void()> run) const {
        return enableWhileOpen(add(menu, info, std::move(run)), document);
    }
    /// Adds a command that is enabled only while `applies` holds for the selected step.
    QAction* addForStep(QMenu& menu, const ActionInfo& info, std::function<void()> run,
                        const std::function<bool(const Step&)>& applies = {}) const {
        return enableWhen(add(menu, info, std::move(run)), document, &Document::viewChanged,
                          [&owner = document, applies] {
                              return owner.selectedStep() && (!applies || applies(*owner.selectedStep()));
                          });
    }
    /// Adds a submenu that is enabled only while an experiment is open.
    QMenu& addMenuWhileOpen(QMenu& menu, const QString& title) const {
        QMenu* inner = menu.addMenu(title);
        enableWhileOpen(inner->menuAction(), document);
        return *inner;
    }

    /// The window owns the actions, and their dialogs open over it.
    QWidget& window;
    Document& document;
};

void fillExportMenu(const MenuBuilder& builder, QMenu& menu, FileCommands& files, Viewer& viewer,
                    DatasetScorer& scorer);
/// Returns the submenu that adds steps.
QMenu& fillStepMenu(const MenuBuilder& builder, QMenu& menu, CardList& cards, Viewer& viewer);
void fillCompareMenu(const MenuBuilder& builder, QMenu& menu, Importer& importer, QAction& shrink);
/// Has the menu end with the settings of the selected step and those before it, and values for each.
void offerSettings(QMenu& menu, Document& document);
void fillViewMenu(const MenuBuilder& builder, QMenu& menu, Viewer& viewer, Explainer& explainer);

} // namespace loupe
