#pragma once

#include <QStatusBar>

#include "ui/document/dataset_scorer.h"
#include "ui/document/importer.h"
#include "ui/document/presenter.h"

class QLabel;
class QProgressBar;
class QPushButton;

namespace loupe {

class ElidedLabel;

/// Shows the values under the cursor, and whether what is shown is up to date, with progress and Cancel.
class StatusLine : public QStatusBar {
public:
    StatusLine(Document& document, Presenter& presenter, Importer& importer, DatasetScorer& scorer);

    void showReadout(const QString& readout);

private:
    void refresh();

    Runner& runner_;
    Presenter& presenter_;
    Importer& importer_;
    DatasetScorer& scorer_;
    ElidedLabel* readout_;
    QLabel* state_;
    QProgressBar* progress_;
    QPushButton* button_;
    /// Brief work would only make the progress bar flicker.
    QTimer delay_;
    bool slow_ = false;
};

} // namespace loupe
