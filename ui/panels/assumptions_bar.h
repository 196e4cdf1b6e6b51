#pragma once

#include <QWidget>

#include "ui/document/importer.h"

class QComboBox;
class QLabel;
class QPushButton;
class QToolButton;

namespace loupe {

/// Says beneath a model's result what was assumed, and offers the runners-up as pictures to click.
class AssumptionsBar : public QWidget {
public:
    AssumptionsBar(Document& document, Importer& importer);

    /// Where room is short, it is one line that opens on a click.
    void setShortOfRoom(bool isShort);

private:
    bool isFolded() const;
    void refresh();
    void showRecipes(const OpenedModel& model);
    void drawPictures();
    void useRecipe(std::size_t place);

    Document& document_;
    QComboBox* head_;
    QLabel* words_;
    QPushButton* unfold_;
    std::vector<QToolButton*> recipes_;
    /// The pictures are of this state of the photo and the steps.
    std::string drawnFor_;
    QTimer delay_;
    BackgroundWorker background_{document_.session()};
};

} // namespace loupe
