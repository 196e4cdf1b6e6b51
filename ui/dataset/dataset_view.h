#pragma once

#include <QWidget>

#include "ui/charts/tile.h"
#include "ui/dataset/dataset_focus.h"
#include "ui/document/presenter.h"

class QLabel;
class QPushButton;
class QStackedWidget;

namespace loupe {

class ElidedLabel;
class Importer;

/// Shows how the detector does on a labelled folder, from the score down to each object that it misses.
class DatasetView : public QWidget {
public:
    DatasetView(Document& document, Presenter& presenter, Importer& importer, DatasetScorer& scorer,
                DatasetFocus& focus);

private:
    QWidget* makeInvitation();
    QWidget* makeResults();
    QPushButton* makeChooser(const QString& text, const QString& name, bool isFolder, const char* role = "");
    void showPage();
    void showSheetTitle();
    /// Turns to the tile's photo, with its object picked.
    bool showsDifferences() const;
    void open(const charts::Tile& tile);

    Document& document_;
    Presenter& presenter_;
    Importer& importer_;
    DatasetScorer& scorer_;
    DatasetFocus& focus_;
    QStackedWidget* pages_;
    QLabel* problem_;
    ElidedLabel* sheetTitle_;
    QLabel* sheetHint_;
    QPushButton* showAll_;
};

} // namespace loupe
