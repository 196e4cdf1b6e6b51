#pragma once

#include "ui/menus/menu_builder.h"

class QMainWindow;

namespace loupe {

/// The menus act on these parts of the window.
struct MenuTargets {
    Document& document;
    Explainer& explainer;
    Importer& importer;
    FileCommands& files;
    DatasetScorer& scorer;
    CardList& cards;
    Viewer& viewer;
    QAction& shrink;
    QWidget& pager;
};

void addMenusAndToolBar(QMainWindow& window, const MenuTargets& targets);

} // namespace loupe
