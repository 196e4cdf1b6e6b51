#pragma once

#include <QWidget>

#include "ui/document/explainer.h"
#include "ui/tables/table_models.h"

class QCheckBox;
class QLineEdit;
class QTableView;

namespace loupe {

class ElidedLabel;

/// Shows the table of what is in view, linked to the pick.
class TablePage : public QWidget {
public:
    TablePage(Session& session, Presenter& presenter, Explainer& explainer);

    /// Returns the filter and what goes with it, for the caller to place.
    QWidget* controls() const { return controls_; }
    bool isBusy() const { return model_->isBusy(); }

private:
    void showScene();
    void useModel(PaneTable* model);
    /// Numbers share whatever room the words leave.
    void fitBoxColumns();
    void showRows();
    void showPick();

    Presenter& presenter_;
    Explainer& explainer_;
    std::unique_ptr<PaneTable> boxes_;
    std::unique_ptr<PaneTable> elements_;
    std::unique_ptr<PaneTable> values_ = makeValueTable();
    PaneTable* model_ = nullptr;
    std::string listed_;
    QTableView* table_;
    QWidget* controls_;
    ElidedLabel* count_;
    QLineEdit* filter_;
    QCheckBox* asList_;
    QString problem_;
    /// This is set while the table follows the pick or the pick the table, so that neither echoes the other.
    bool linking_ = false;
};

} // namespace loupe
