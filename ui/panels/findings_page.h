#pragma once

#include <QWidget>

#include "ui/document/explainer.h"

class QLabel;

namespace loupe {

/// Lists what is probably wrong, each with a link to its elements and a fix where there is one.
class FindingsPage : public QWidget {
public:
    FindingsPage(Document& document, Explainer& explainer);

private:
    void refresh();
    /// Says that all is well only once every step has run and been checked.
    void showVerdict();
    void addRow(const DetailedFinding& finding);
    void showElements(const DetailedFinding& finding);

    Document& document_;
    Explainer& explainer_;
    QLabel* verdict_ = nullptr;
    /// These identify the finding last shown, and which of its elements is picked.
    std::string shown_;
    std::size_t turn_ = 0;
};

} // namespace loupe
