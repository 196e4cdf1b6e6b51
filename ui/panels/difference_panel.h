#pragma once

#include <QWidget>

#include "ui/document/difference_search.h"
#include "ui/document/explainer.h"

class QBoxLayout;
class QLabel;
class QProgressBar;
class QPushButton;

namespace loupe {

class Diagram;
struct FrameworkTable;

/// Takes the place of Why in the Difference view: what differs first, both sides' reasons, the settings that
/// reproduce the user's result, and Shrink.
class DifferencePanel : public QWidget {
public:
    DifferencePanel(Document& document, Presenter& presenter, Explainer& explainer, DifferenceSearch& search);

    QAction& shrinkAction() const { return *shrink_; }

private:
    struct SideWidgets {
        QLabel* heading;
        QLabel* words;
        Diagram* diagram;
    };

    SideWidgets addSide(QBoxLayout& column, const QString& name);
    void showSide(const SideWidgets& side, const QString& heading,
                  std::shared_ptr<const Explanation> explanation);
    void showComparison();
    void showFrameworks(const FrameworkTable& table);
    void showSearch();
    void listMatches(const Diagnosis& diagnosis);
    void askWhereToShrink();

    Document& document_;
    Presenter& presenter_;
    Explainer& explainer_;
    DifferenceSearch& search_;
    QLabel* headline_;
    QLabel* summary_;
    QLabel* first_;
    QLabel* notes_;
    QWidget* working_;
    QLabel* activity_;
    QProgressBar* progress_;
    QLabel* outcome_;
    QPushButton* again_;
    QAction* shrink_;
    QPushButton* shrinkButton_;
    QBoxLayout* matches_;
    std::shared_ptr<const Diagnosis> listed_;
    SideWidgets here_{};
    SideWidgets there_{};
};

} // namespace loupe
