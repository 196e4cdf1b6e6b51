#pragma once

#include <QMenu>

#include "ui/main_window.h"

namespace loupe {

/// Declares each command once, for the menus, the keys and the palette.
class MenuBuilder {
public:
    explicit MenuBuilder(MainWindow& main) : window(main), document(main.document()) {}

    /// `name` is how tests and other widgets find it.
    QAction* add(QMenu& menu, const QString& name, const QString& text, const QKeySequence& key,
                 std::function<void()> run);
    /// The same, on offer only while an experiment is open.
    QAction* addForContents(QMenu& menu, const QString& name, const QString& text, const QKeySequence& key,
                            std::function<void()> run);
    QAction* needsContents(QAction* action);

    MainWindow& window;
    Document& document;
};

void addExportMenu(MenuBuilder& builder, QMenu& menu);
void addStepMenu(MenuBuilder& builder, QMenu& menu);
void addCompareMenu(MenuBuilder& builder, QMenu& menu);
void addViewMenu(MenuBuilder& builder, QMenu& menu);

/// All of the menus, and the tool bar.
void addMenusAndToolBar(MainWindow& window);

} // namespace loupe
