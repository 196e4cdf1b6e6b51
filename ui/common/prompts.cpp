#include "ui/common/prompts.h"

#include <QBoxLayout>
#include <QDialogButtonBox>
#include <QLineEdit>

#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace loupe {

void askForLine(QWidget* parent, const QString& title, const QString& prompt, const QString& initial,
                const std::function<QString(const QString&)>& take) {
    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(title);
    dialog->setMinimumWidth(380);
    auto* line = new QLineEdit(initial);
    line->setObjectName("answer");
    line->setAccessibleName(prompt);
    // In a setting, the value is what is most likely to change.
    const auto value = static_cast<int>(initial.indexOf('=') + 1);
    line->setSelection(value, static_cast<int>(initial.size()) - value);
    QLabel* refusal = makeParagraph({}, "error");
    refusal->setObjectName("refusal");
    refusal->hide();
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    auto* column = new QVBoxLayout(dialog);
    for (QWidget* each : std::initializer_list<QWidget*>{makeParagraph(prompt), line, refusal, buttons})
        column->addWidget(each);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, [=] {
        setMessage(refusal, capitalised(take(line->text().trimmed())));
        if (refusal->isHidden()) dialog->accept();
    });
    dialog->open();
}

void askForPaths(QWidget* parent, const QString& title, const QString& folder, QFileDialog::FileMode mode,
                 const std::function<void(const QStringList&)>& take) {
    auto* dialog = new QFileDialog(parent, title, folder);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(mode);
    QObject::connect(dialog, &QFileDialog::filesSelected, parent, take);
    dialog->open();
}

void askForSavePath(QWidget* parent, const QString& title, const QString& folder, const QString& stem,
                    const QString& suffix, const std::function<void(std::filesystem::path)>& take) {
    auto* dialog = new QFileDialog(parent, title, folder, "*." + suffix);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(suffix);
    dialog->selectFile(stem + '.' + suffix);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent,
                     [take](const QString& path) { take(path.toStdString()); });
    dialog->open();
}

} // namespace loupe
