#pragma once

#include <QAbstractTableModel>

#include "ui/render/pane.h"

namespace loupe {

class Session;

/// Presents what a pane holds, as a table that makes each cell only when it is asked for.
class PaneTable : public QAbstractTableModel {
public:
    /// A view measures itself in int pixels.
    static constexpr Index mostRows = 10'000'000;

    /// Lists the pane now, or once it has filtered and sorted. A filter that it cannot read is an Error, and
    /// changes nothing.
    virtual void list(const Pane& pane, const QString& filter) = 0;
    virtual Pick pickAt(const QModelIndex& cell) const = 0;
    /// Returns the element to pick, for a row that may lie in another batch or channel.
    virtual std::optional<Shape> elementAt(const QModelIndex&) const { return std::nullopt; }
    /// Returns an invalid index if the pick is not in the table.
    virtual QModelIndex cellOf(const Pick& pick) const = 0;
    /// Returns how many rows there would be with no filter and no limit.
    virtual Index total() const { return rows_; }
    virtual bool isBusy() const { return false; }

    int rowCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : rows_; }
    int columnCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : columns_; }

protected:
    static constexpr int rightAligned = (Qt::AlignRight | Qt::AlignVCenter).toInt();

    /// Tells views of a change. With the size unchanged they keep their place, which a drag relies on.
    void replace(Index rows, Index columns, const std::function<void()>& change);

private:
    int rows_ = 0;
    int columns_ = 0;
};

/// Returns the picture whose values a table lists, or null. For a map of codes, it is what they are about.
std::shared_ptr<const Picture> listedPicture(const Pane& pane);

/// Has a row for each box. Until a column is chosen, each kept box is followed by those that it removed.
std::unique_ptr<PaneTable> makeBoxTable(Session& session);
/// Has a row for each marked index, or else for each element.
std::unique_ptr<PaneTable> makeElementTable(Session& session);
/// Has a cell for each pixel.
std::unique_ptr<PaneTable> makeValueTable();

} // namespace loupe
