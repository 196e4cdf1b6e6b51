#pragma once

#include <QWidget>

#include "engine/analysis/scorecard.h"
#include "ui/document/document.h"

class QComboBox;
class QTableWidget;

namespace loupe {

class ElidedLabel;

/// Shows what each narrow type would do to the tensor in view. A click on a type adds that cast.
class TypesPage : public QWidget {
public:
    explicit TypesPage(Document& document);

    /// These go beside the tabs.
    QWidget* controls() const { return controls_; }

protected:
    void showEvent(QShowEvent*) override { refresh(); }

private:
    void refresh();
    void offerAxes(const Shape& shape);
    void showCard(const Scorecard& card);
    void openCast(int row);

    Document& document_;
    QTableWidget* table_;
    QWidget* controls_;
    ElidedLabel* note_;
    QComboBox* axis_;
    Reference scored_;
    std::optional<Index> chosenAxis_;
    /// The card, or the one being worked out, is for this.
    std::string key_;
    Scorecard card_;
    BackgroundWorker background_{document_.session()};
};

} // namespace loupe
