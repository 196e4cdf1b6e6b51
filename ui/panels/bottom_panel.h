#pragma once

#include <QWidget>

#include "ui/document/presenter.h"
#include "ui/panels/table_models.h"

class QListWidget;
class QTabBar;
class QTableView;

namespace loupe {

/// The table of what is in view, linked to the pick, and the findings of the last run.
class BottomPanel : public QWidget {
public:
    BottomPanel(Document& document, Presenter& presenter);

private:
    void showScene();
    void useModel(PaneTable* model);
    /// Numbers share whatever room the words leave.
    void fitBoxColumns();
    void showPick();
    void showFindings();

    Document& document_;
    Presenter& presenter_;
    std::unique_ptr<PaneTable> boxes_ = makeBoxTable();
    std::unique_ptr<PaneTable> indices_ = makeIndexTable();
    std::unique_ptr<PaneTable> values_ = makeValueTable();
    PaneTable* model_ = nullptr;
    std::string listed_;
    QTabBar* tabs_;
    QTableView* table_;
    QListWidget* findings_;
    /// Set while the table follows the pick or the pick the table, so that neither echoes the other.
    bool linking_ = false;
};

} // namespace loupe
