#pragma once

#include <QWidget>

#include "ui/document/importer.h"

class QComboBox;
class QLabel;
class QToolButton;

namespace loupe {

/// Says beneath a model's result what was assumed, and offers the runners-up as pictures to click.
class AssumptionsBar : public QWidget {
public:
    AssumptionsBar(Document& document, Importer& importer);

private:
    void refresh();
    void showRecipes(const OpenedModel& model);
    void drawPictures();
    void useRecipe(std::size_t place);

    Document& document_;
    QComboBox* head_;
    QLabel* words_;
    std::vector<QToolButton*> recipes_;
    /// The pictures are of this state of the photo and the steps.
    std::string drawnFor_;
    QTimer delay_;
    BackgroundWorker background_{document_.session()};
};

} // namespace loupe
