#pragma once

#include <QWidget>

#include "ui/document/explainer.h"
#include "ui/document/investigator.h"

class QBoxLayout;
class QLabel;
class QProgressBar;
class QPushButton;

namespace loupe {

class Diagram;

/// Takes the place of Why in the Difference view: what differs first, both sides' reasons, the settings that
/// reproduce the user's result, and Shrink.
class DifferencePanel : public QWidget {
public:
    DifferencePanel(Document& document, Presenter& presenter, Explainer& explainer,
                    Investigator& investigator);

private:
    struct Account {
        QLabel* heading;
        QLabel* words;
        Diagram* diagram;
    };

    Account addAccount(QBoxLayout& column, const QString& name);
    void tell(const Account& account, const QString& heading, std::shared_ptr<const Explanation> explanation);
    void showComparison();
    void showFrameworks(const FrameworkTable& table);
    void showSearch();
    void listMatches(const Diagnosis& diagnosis);
    void askWhereToShrink();

    Document& document_;
    Presenter& presenter_;
    Explainer& explainer_;
    Investigator& investigator_;
    QLabel* headline_;
    QLabel* summary_;
    QLabel* first_;
    QLabel* notes_;
    QWidget* working_;
    QLabel* activity_;
    QProgressBar* progress_;
    QLabel* outcome_;
    QPushButton* again_;
    QPushButton* shrink_;
    QBoxLayout* matches_;
    std::shared_ptr<const Diagnosis> listed_;
    Account here_{};
    Account there_{};
};

} // namespace loupe
