#pragma once

#include <QWidget>

namespace loupe {

/// Shown over the picture while files are dragged over an experiment: a new input, a replaced one, or a
/// result.
class DropTargets : public QWidget {
public:
    explicit DropTargets(QWidget* covered);

    /// One target for a new input, and one for each of `replaceable`, which may end with `asOwnResult`.
    void offer(const std::vector<std::string>& replaceable);
    /// The input to replace at a point of this widget; empty for a new one.
    std::string inputAt(QPoint point) const;
    QRect areaOf(const std::string& input) const;
    void highlight(const std::string& input);

protected:
    void paintEvent(QPaintEvent*) override;

private:
    std::vector<std::string> replaceable_;
    std::string highlighted_;
};

} // namespace loupe
