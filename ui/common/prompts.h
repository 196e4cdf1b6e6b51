#pragma once

#include <QFileDialog>
#include <filesystem>
#include <functional>

// These dialogs ask small questions. None blocks, and each deletes itself once closed.
namespace loupe {

/// `take` returns why it refuses the answer, and the dialog then stays open.
void askForLine(QWidget* parent, const QString& title, const QString& prompt, const QString& initial,
                const std::function<QString(const QString&)>& take);

/// Asks for one file, several or a folder, as `mode` says.
void askForPaths(QWidget* parent, const QString& title, const QString& folder, QFileDialog::FileMode mode,
                 const std::function<void(const QStringList&)>& take);

/// Offers `stem`.`suffix`, and adds the suffix to a name that has none.
void askForSavePath(QWidget* parent, const QString& title, const QString& folder, const QString& stem,
                    const QString& suffix, const std::function<void(std::filesystem::path)>& take);

} // namespace loupe
