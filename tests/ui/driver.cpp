#include "tests/ui/driver.h"

#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMenuBar>
#include <QMimeData>
#include <QSettings>
#include <QTabBar>
#include <QTextDocumentFragment>
#include <QToolButton>

#include "engine/io/arrays/npy.h"
#include "engine/ui_thread.h"
#include "ui/common/appearance.h"
#include "ui/tables/table_page.h"
#include "ui/views/canvas.h"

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

/// Returns the entries to click, from the outermost in.
QList<QAction*> pathTo(const QList<QAction*>& actions, const QString& name) {
    for (QAction* action : actions) {
        if (action->objectName() == name) return {action};
        const QList<QAction*> rest =
            action->menu() ? pathTo(action->menu()->actions(), name) : QList<QAction*>{};
        if (!rest.isEmpty()) return QList{action} + rest;
    }
    return {};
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

QString Driver::writeArray(const Shape& shape, const std::vector<double>& values, const QString& name) const {
    saveNpy(pathOf(name).toStdString(), Tensor::ofNumbers(DType::Float32, shape, values));
    return pathOf(name);
}

void Driver::waitFor(const std::function<bool()>& condition, const QString& what) {
    // QTest's own wait sleeps between events, which a user's window never does.
    const QDeadlineTimer deadline(patienceMilliseconds);
    QTimer wake;
    wake.start(2);
    while (!condition()) {
        if (deadline.hasExpired()) fail("gave up waiting for {}", what.toStdString());
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    }
}

void Driver::moveMouse(QWidget& widget, QPoint to, Qt::MouseButtons held) {
    QMouseEvent move(QEvent::MouseMove, to, widget.mapToGlobal(to), Qt::NoButton, held, {});
    QCoreApplication::sendEvent(&widget, &move);
}

void Driver::pause(int milliseconds) {
    QEventLoop loop;
    QTimer::singleShot(milliseconds, Qt::PreciseTimer, &loop, &QEventLoop::quit);
    loop.exec();
}

void Driver::settle() {
    waitFor(
        [this] {
            return !window.importer().isBusy() && !window.files().isWriting() &&
                   window.explainer().isCurrent() &&
                   !static_cast<TablePage*>(window.findChild<QWidget*>("tablePage"))->isBusy();
        },
        "the picture to be up to date");
    QCoreApplication::processEvents();
}

void Driver::settleDataset() {
    settle();
    waitFor(
        [this] {
            if (const QString& problem = window.scorer().problem(); !problem.isEmpty())
                throw Error(problem.toStdString());
            return window.scorer().isCurrent() && !window.datasetFocus().isBusy();
        },
        "the dataset to be scored");
}

void Driver::drop(const QStringList& paths, std::optional<QPoint> point) {
    QList<QUrl> urls;
    for (const QString& path : paths) urls << QUrl::fromLocalFile(path);
    QMimeData mime;
    mime.setUrls(urls);
    const QPoint at = point.value_or(window.rect().center());
    // The events go to the window system's own entry, so that the widget under the point is asked first.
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

void Driver::clickMenu(const QString& action) {
    QMenuBar& bar = *window.menuBar();
    const QList<QAction*> path = pathTo(bar.actions(), action);
    if (path.isEmpty() || !path.back()->isEnabled()) fail("{} is not on offer", action.toStdString());
    QTest::mouseClick(&bar, Qt::LeftButton, {}, bar.actionGeometry(path.front()).center());
    for (int depth = 1; depth < path.size(); ++depth) {
        QMenu& menu = *path[depth - 1]->menu();
        waitFor([&] { return menu.isVisible(); }, "the menu " + menu.title());
        QTest::mouseClick(&menu, Qt::LeftButton, {}, menu.actionGeometry(path[depth]).center());
    }
}

void Driver::add(const QString& op) {
    clickMenu("add." + op);
    settle();
}

void Driver::showView(const QString& name) {
    clickTab("views",
             static_cast<int>(std::ranges::find(viewNames(), name.toStdString()) - viewNames().begin()));
    settle();
}

void Driver::clickLink(const QString& name, const QString& address) {
    auto& label = find<QLabel>(name);
    QCoreApplication::processEvents();
    QString hovered;
    const QObject scope;
    QObject::connect(&label, &QLabel::linkHovered, &scope, [&](const QString& link) { hovered = link; });
    for (int y = 4; y < label.height(); y += 6) {
        for (int x = 2; x < label.width(); x += 6) {
            moveMouse(label, {x, y}, {});
            if (hovered != address) continue;
            QTest::mouseClick(&label, Qt::LeftButton, {}, {x, y});
            return settle();
        }
    }
    fail("{} has no link {}", name.toStdString(), address.toStdString());
}

void Driver::press(int key, Qt::KeyboardModifiers modifiers) {
    window.activateWindow();
    waitFor([this] { return window.isActiveWindow(); }, "the window");
    QTest::keyClick(window.windowHandle(), static_cast<Qt::Key>(key), modifiers);
    settle();
}

void Driver::choose(const QString& comboBox, const QString& entryStart) {
    auto& box = find<QComboBox>(comboBox);
    const int row = box.findText(entryStart, Qt::MatchStartsWith | Qt::MatchCaseSensitive);
    if (row < 0) fail("{} does not offer {}", comboBox.toStdString(), entryStart.toStdString());
    box.showPopup();
    const QModelIndex entry = box.model()->index(row, 0);
    box.view()->scrollTo(entry);
    const QPoint place = box.view()->visualRect(entry).center();
    // A list ignores a click that comes at once, unless the mouse has moved.
    moveMouse(*box.view()->viewport(), place + QPoint(12, 0), {});
    QTest::mouseClick(box.view()->viewport(), Qt::LeftButton, {}, place);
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
    moveMouse(slider, to, Qt::LeftButton);
}

void Driver::releaseSlider(const QString& name) {
    QTest::mouseRelease(&find<QSlider>(name + ".slider"), Qt::LeftButton);
}

void Driver::answerFileDialog(const QString& path) {
    auto& dialog = find<QFileDialog>();
    // A row that is still selected would outrank the name.
    dialog.findChild<QAbstractItemView*>("listView")->clearSelection();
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

void Driver::pick(int pane, int x, int y) {
    clickPicture(pane, {x + 0.5, y + 0.5});
    settle();
}

void Driver::dragOnPicture(int pane, QPointF from, QPointF to) {
    const QPoint start = onCanvas(pane, from), end = onCanvas(pane, to);
    QTest::mousePress(&canvas(), Qt::LeftButton, {}, start);
    for (const QPoint point : {(start + end) / 2, end}) {
        moveMouse(canvas(), point, Qt::LeftButton);
        settle();
    }
    QTest::mouseRelease(&canvas(), Qt::LeftButton, {}, end);
    settle();
}

const Pane& Driver::pane(int index) const {
    return canvas().scene().panes.at(index);
}

QString Driver::valueAt(int index, int x, int y) const {
    if (!pane(index).picture()) fail("pane {} has no picture: {}", index, pane(index).message.toStdString());
    return pane(index).picture()->valuesAt({x, y}).join(' ');
}

} // namespace loupe
