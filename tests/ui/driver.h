#pragma once

#include <QTemporaryDir>
#include <QTest>

#include "ui/main_window.h"

namespace loupe {

class Canvas;

/// Works a real window as a user would, in a folder of its own. A step that cannot be done throws.
class Driver {
public:
    explicit Driver(RunnerOptions options = {.backendChosen = true},
                    const std::filesystem::path& samples = {});

    /// Sets up the theme, the check for blocking calls, and settings apart from the user's. Call it in
    /// initTestCase.
    static void prepare();

    QString pathOf(const QString& name) const { return folder_.filePath(name); }
    QString write(const QString& name, const QByteArray& contents) const;
    /// Writes a grey image, 64 wide and 48 high, that is 10 everywhere but `peak` at x 20, y 12.
    QString writePhoto(const QString& name = "photo.png", int peak = 200) const;
    /// Box 1 lies inside box 0 at an IoU of 0.64, and box 2 stands apart.
    QString writeBoxes(const QString& name = "boxes.csv") const;
    QString writeArray(const Shape& shape, const std::vector<double>& values,
                       const QString& name = "array.npy") const;

    template <class Widget>
    Widget& find(const QString& name = {}) const {
        Widget* found = nullptr;
        waitFor([&] { return (found = visible<Widget>(name)) != nullptr; }, "a visible widget " + name);
        return *found;
    }
    template <class Widget = QWidget>
    Widget* visible(const QString& name = {}) const {
        for (Widget* widget : window.findChildren<Widget*>(name)) {
            if (widget->isVisible()) return widget;
        }
        return nullptr;
    }

    static void waitFor(const std::function<bool()>& condition, const QString& what);
    /// Waits in the event loop, which rests meanwhile.
    static void pause(int milliseconds);
    static void moveMouse(QWidget& widget, QPoint to, Qt::MouseButtons held);
    /// Waits until the picture is up to date.
    void settle();
    /// Waits until the Dataset view is, too.
    void settleDataset();

    /// Drops files on the middle of the window, unless a point of it is given.
    void drop(const QStringList& paths, std::optional<QPoint> point = {});
    void click(const QString& button);
    void trigger(const QString& action);
    /// Runs an action through the menus, with the mouse.
    void clickMenu(const QString& action);
    /// Adds an op or a recipe through the menus, and settles.
    void add(const QString& op);
    /// Shows the view that has this name on the command line.
    void showView(const QString& name);
    /// Clicks the link with this address.
    void clickLink(const QString& label, const QString& address);
    void press(int key, Qt::KeyboardModifiers modifiers = {});
    void choose(const QString& comboBox, const QString& entryStart);
    void type(const QString& field, const QString& text);
    void clickTab(const QString& tabs, int index);
    /// Presses on the handle and moves to a fraction of the way along, without letting go.
    void dragSlider(const QString& slider, double fraction);
    void releaseSlider(const QString& slider);
    void answerFileDialog(const QString& path);

    QPoint cardCentre(const QString& name) const;
    void clickCard(const QString& name);
    QString cardText(const QString& name) const;
    /// Returns a label's text without its markup.
    QString text(const QString& label) const;
    /// Returns the refusal that the form shows, or an empty string.
    QString refusal() const;

    Canvas& canvas() const;
    /// Returns where a point of a pane's image is on the canvas.
    QPoint onCanvas(int pane, QPointF point) const;
    void clickPicture(int pane, QPointF point);
    /// Clicks the middle of a pixel, and settles.
    void pick(int pane, int x, int y);
    void dragOnPicture(int pane, QPointF from, QPointF to);
    const Pane& pane(int index) const;
    QString valueAt(int pane, int x, int y) const;
    const Experiment& experiment() { return window.document().experiment(); }

private:
    QTemporaryDir folder_;

public:
    MainWindow window;
};

} // namespace loupe
