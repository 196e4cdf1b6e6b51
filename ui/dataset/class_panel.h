#pragma once

#include <QWidget>

#include "ui/dataset/dataset_focus.h"

class QLabel;
class QTableView;

namespace loupe {

/// Stands beside the Dataset view, with a table of the classes and the notes on how the files were read.
class ClassPanel : public QWidget {
public:
    ClassPanel(const DatasetScorer& scorer, DatasetFocus& focus);

private:
    class Rows;

    void showEvaluation();
    void showFocus();

    const DatasetScorer& scorer_;
    DatasetFocus& focus_;
    Rows* rows_;
    QTableView* table_;
    QLabel* notes_;
};

} // namespace loupe
