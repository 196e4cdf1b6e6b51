#pragma once

#include <QAction>
#include <functional>
#include <optional>

class QPushButton;

// A command is declared once, as a QAction that its menu entry, button, key and line in the palette share.
namespace loupe {

struct ActionInfo {
    /// The id is the action's object name, by which tests find it.
    QString id;
    QString text;
    QKeySequence key;
    QString tip;
};

QAction* makeAction(QObject& owner, const ActionInfo& info, std::function<void()> run);

/// Keeps an action enabled exactly while `applies` holds, which may change with `signal`. Returns the action.
template <class Sender, class Signal>
QAction* enableWhen(QAction* action, const Sender& sender, Signal signal,
                    const std::function<bool()>& applies) {
    QObject::connect(&sender, signal, action, [action, applies] { action->setEnabled(applies()); });
    action->setEnabled(applies());
    return action;
}

/// Returns a button that runs the action or opens its menu, and follows its tip and enabled state. It also
/// follows the action's text, unless it is given a label of its own.
QPushButton* makeButton(QAction& action, const QString& name,
                        const std::optional<QString>& label = std::nullopt, const char* role = "");

} // namespace loupe
