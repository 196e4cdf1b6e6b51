#include "ui/common/actions.h"

#include <QMenu>
#include <QPushButton>

#include "ui/common/widgets.h"

namespace loupe {

QAction* makeAction(QObject& owner, const ActionInfo& info, std::function<void()> run) {
    auto* action = new QAction(info.text, &owner);
    action->setObjectName(info.id);
    action->setShortcut(info.key);
    action->setToolTip(info.tip);
    QObject::connect(action, &QAction::triggered, &owner, std::move(run));
    return action;
}

QPushButton* makeButton(QAction& action, const QString& name, const std::optional<QString>& label,
                        const char* role) {
    QPushButton* button = makeButton(QString(), name, role);
    if (action.menu()) {
        button->setMenu(action.menu());
    } else {
        QObject::connect(button, &QPushButton::clicked, &action, &QAction::trigger);
    }
    const auto follow = [&action, button, label] {
        button->setText(label.value_or(action.text()));
        button->setEnabled(action.isEnabled());
        // An action without a tip offers its text as one, which a button shows already.
        if (action.toolTip() != action.iconText()) button->setToolTip(action.toolTip());
    };
    QObject::connect(&action, &QAction::changed, button, follow);
    follow();
    return button;
}

} // namespace loupe
