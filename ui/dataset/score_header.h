#pragma once

#include <QTimer>
#include <QWidget>

#include "ui/dataset/dataset_focus.h"

class QLabel;
class QProgressBar;
class QPushButton;

namespace loupe {

class ElidedLabel;

/// Shows the score, how far the work is, and whatever may make the score mislead.
class ScoreHeader : public QWidget {
public:
    ScoreHeader(Document& document, DatasetScorer& scorer, DatasetFocus& focus);

private:
    QLayout* makeProgress();
    QWidget* makeComparison();
    void showScore();
    void showWarnings();
    void showState();

    Document& document_;
    DatasetScorer& scorer_;
    DatasetFocus& focus_;
    std::vector<QLabel*> figures_;
    ElidedLabel* state_;
    QProgressBar* progress_;
    QPushButton* stop_;
    QWidget* comparison_ = nullptr;
    ElidedLabel* comparisonText_;
    QPushButton *lost_, *gained_;
    QLabel* warnings_;
    QPushButton* mend_;
    /// Progress that came and went with each step of a drag would only flicker.
    QTimer progressDelay_;
};

} // namespace loupe
