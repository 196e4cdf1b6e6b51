#pragma once

#include <QAbstractTableModel>

#include "ui/render/scene.h"

namespace loupe {

/// What a pane holds, as a table that makes each cell only when it is asked for.
class PaneTable : public QAbstractTableModel {
public:
    /// Whether this kind of table suits the pane; if so, it now lists it, or will once it has sorted.
    virtual bool list(const Pane& pane) = 0;
    virtual Pick pickAt(const QModelIndex& cell) const = 0;
    /// Invalid if the pick is not in the table.
    virtual QModelIndex cellOf(const Pick& pick) const = 0;

    int rowCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : rows_; }
    int columnCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : columns_; }

protected:
    /// Tells views of a change. With the size unchanged they keep their place, which a drag relies on.
    void replace(Index rows, Index columns, const std::function<void()>& change);

private:
    int rows_ = 0;
    int columns_ = 0;
};

/// A row for each box. Until a column is chosen, each kept box is followed by those that it removed.
std::unique_ptr<PaneTable> makeBoxTable();
/// A row for each index that `where` found.
std::unique_ptr<PaneTable> makeIndexTable();
/// A cell for each pixel.
std::unique_ptr<PaneTable> makeValueTable();

} // namespace loupe
