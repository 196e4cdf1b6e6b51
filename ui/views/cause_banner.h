#pragma once

#include <QFrame>

#include "ui/document/difference_search.h"

class QLabel;
class QPushButton;

namespace loupe {

/// Says in one sentence, above the Difference, how the user's result came about, and offers to do the same
/// here.
class CauseBanner : public QFrame {
public:
    CauseBanner(Document& document, Presenter& presenter, DifferenceSearch& search);

private:
    void refresh();

    Document& document_;
    Presenter& presenter_;
    DifferenceSearch& search_;
    QLabel* sentence_;
    QLabel* reasons_;
    QPushButton* apply_;
    Amendment mend_;
};

} // namespace loupe
