#include "tests/ui/driver.h"

#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QMimeData>
#include <QSettings>
#include <QTabBar>
#include <QTextDocumentFragment>
#include <QToolButton>

#include "engine/runtime/ui_thread.h"
#include "ui/views/canvas.h"
#include "ui/widgets.h"

namespace loupe {
namespace {

/// Only a hang takes this long, even with kernels to build on a busy machine.
constexpr int patienceMilliseconds = 120'000;

QPoint along(const QSlider& slider, double fraction) {
    return {6 + qRound(fraction * (slider.width() - 12)), slider.height() / 2};
}

QListWidgetItem& cardNamed(const QListWidget& cards, const QString& name) {
    const auto found = cards.findItems(name, Qt::MatchExactly);
    if (found.isEmpty()) fail("there is no card {}", name.toStdString());
    return *found.front();
}

} // namespace

void Driver::prepare() {
    static const QTemporaryDir home;
    qputenv("XDG_CONFIG_HOME", home.filePath("config").toUtf8());
    qputenv("XDG_DATA_HOME", home.filePath("data").toUtf8());
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, home.filePath("config"));
    QCoreApplication::setOrganizationName("tensorloupe");
    QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    applyTheme();
    markUiThread();
}

Driver::Driver(RunnerOptions options, const std::filesystem::path& samples)
    : window(std::move(options), samples) {
    window.show();
    window.activateWindow();
    waitFor([this] { return window.isActiveWindow(); }, "the window");
}

QString Driver::write(const QString& name, const QByteArray& contents) const {
    QFile file(pathOf(name));
    if (!file.open(QFile::WriteOnly) || file.write(contents) != contents.size())
        fail("cannot write {}", name.toStdString());
    return file.fileName();
}

QString Driver::writePhoto(const QString& name, int peak) const {
    QImage image(64, 48, QImage::Format_Grayscale8);
    image.fill(10);
    image.scanLine(12)[20] = static_cast<uchar>(peak);
    if (!image.save(pathOf(name))) fail("cannot write {}", name.toStdString());
    return pathOf(name);
}

QString Driver::writeBoxes(const QString& name) const {
    return write(name, "x1,y1,x2,y2,score\n10,10,30,30,0.9\n12,12,28,28,0.8\n40,20,60,40,0.7\n");
}

void Driver::waitFor(const std::function<bool()>& condition, const QString& what) {
    if (!QTest::qWaitFor(condition, patienceMilliseconds)) fail("gave up waiting for {}", what.toStdString());
}

void Driver::settle() {
    waitFor(
        [this] {
            return !window.importer().isBusy() && !window.files().isWriting() &&
                   window.explainer().isCurrent();
        },
        "the picture to be up to date");
    QCoreApplication::processEvents();
}

void Driver::drop(const QStringList& paths, std::optional<QPoint> point) {
    QList<QUrl> urls;
    for (const QString& path : paths) urls << QUrl::fromLocalFile(path);
    QMimeData mime;
    mime.setUrls(urls);
    const QPoint at = point.value_or(window.rect().center());
    // Through the window system's own entry, so that the widget under the point is asked first.
    QDragEnterEvent enter(at, Qt::CopyAction, &mime, Qt::LeftButton, {});
    QDragMoveEvent move(at, Qt::CopyAction, &mime, Qt::LeftButton, {});
    QDropEvent release(at, Qt::CopyAction, &mime, Qt::LeftButton, {});
    for (QEvent* event : std::initializer_list<QEvent*>{&enter, &move, &release}) {
        QCoreApplication::sendEvent(window.windowHandle(), event);
    }
    if (!release.isAccepted()) fail("the drop was not taken");
    settle();
}

void Driver::click(const QString& button) {
    auto& found = find<QAbstractButton>(button);
    waitFor([&] { return found.isEnabled(); }, button + " to be enabled");
    QTest::mouseClick(&found, Qt::LeftButton, {}, {8, found.height() / 2});
}

void Driver::trigger(const QString& action) {
    auto* found = window.findChild<QAction*>(action);
    if (!found || !found->isEnabled()) fail("{} is not on offer", action.toStdString());
    found->trigger();
}

void Driver::choose(const QString& comboBox, const QString& entryStart) {
    auto& box = find<QComboBox>(comboBox);
    const int row = box.findText(entryStart, Qt::MatchStartsWith | Qt::MatchCaseSensitive);
    if (row < 0) fail("{} does not offer {}", comboBox.toStdString(), entryStart.toStdString());
    box.showPopup();
    box.view()->setCurrentIndex(box.model()->index(row, 0));
    QTest::keyClick(box.view(), Qt::Key_Return);
}

void Driver::type(const QString& field, const QString& text) {
    auto& line = find<QLineEdit>(field);
    line.selectAll();
    QTest::keyClick(&line, Qt::Key_Backspace);
    QTest::keyClicks(&line, text);
    QTest::keyClick(&line, Qt::Key_Return);
}

void Driver::clickTab(const QString& tabs, int index) {
    auto& bar = find<QTabBar>(tabs);
    QTest::mouseClick(&bar, Qt::LeftButton, {}, bar.tabRect(index).center());
}

void Driver::dragSlider(const QString& name, double fraction) {
    auto& slider = find<QSlider>(name + ".slider");
    if (!slider.isSliderDown()) {
        const double now =
            static_cast<double>(slider.value() - slider.minimum()) / (slider.maximum() - slider.minimum());
        QTest::mousePress(&slider, Qt::LeftButton, {}, along(slider, now));
    }
    const QPoint to = along(slider, fraction);
    QMouseEvent move(QEvent::MouseMove, to, slider.mapToGlobal(to), Qt::NoButton, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&slider, &move);
}

void Driver::releaseSlider(const QString& name) {
    QTest::mouseRelease(&find<QSlider>(name + ".slider"), Qt::LeftButton);
}

void Driver::answerFileDialog(const QString& path) {
    auto& dialog = find<QFileDialog>();
    // Typing would open the completer, which takes the Return for itself.
    find<QLineEdit>("fileNameEdit").setText(path);
    QTest::keyClick(&dialog, Qt::Key_Return);
    waitFor([this] { return !visible<QFileDialog>(); }, "the file dialog to close");
    settle();
}

QPoint Driver::cardCentre(const QString& name) const {
    const auto& cards = find<QListWidget>("cards");
    return cards.viewport()->mapTo(&window, cards.visualItemRect(&cardNamed(cards, name)).center());
}

void Driver::clickCard(const QString& name) {
    auto& cards = find<QListWidget>("cards");
    cards.scrollToItem(&cardNamed(cards, name));
    QTest::mouseClick(cards.viewport(), Qt::LeftButton, {},
                      cards.viewport()->mapFrom(&window, cardCentre(name)));
}

QString Driver::cardText(const QString& name) const {
    return cardNamed(find<QListWidget>("cards"), name).data(Qt::AccessibleTextRole).toString();
}

QString Driver::text(const QString& label) const {
    const auto& found = find<QLabel>(label);
    return found.textFormat() == Qt::PlainText ? found.text()
                                               : QTextDocumentFragment::fromHtml(found.text()).toPlainText();
}

QString Driver::refusal() const {
    const auto* label = visible<QLabel>("refusal");
    return label ? label->text() : QString();
}

Canvas& Driver::canvas() const {
    return find<Canvas>("canvas");
}

QPoint Driver::onCanvas(int pane, QPointF point) const {
    return canvas().places().at(pane).toView.map(point).toPoint();
}

void Driver::clickPicture(int pane, QPointF point) {
    QTest::mouseClick(&canvas(), Qt::LeftButton, {}, onCanvas(pane, point));
}

const Pane& Driver::pane(int index) const {
    return canvas().scene().panes.at(index);
}

QString Driver::valueAt(int index, int x, int y) const {
    if (!pane(index).picture) fail("pane {} has no picture: {}", index, pane(index).message.toStdString());
    return pane(index).picture->valuesAt({x, y}).join(' ');
}

} // namespace loupe
