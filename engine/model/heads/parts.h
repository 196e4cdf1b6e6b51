#pragma once

#include <cmath>

#include "engine/model/heads/head.h"

// Heads are recognised with these measures, and decoded with these few steps.
namespace loupe::heads {

using List = std::vector<double>;

/// This describes the finite values of each column of a float32 table.
class Columns {
public:
    explicit Columns(const Traced& table);

    Index rows() const { return table_.shape()[0]; }
    Index size() const { return table_.shape()[1]; }
    double at(Index row, Index column) const { return table_.values<float>()[row * size() + column]; }
    double lowest(Index begin, Index end) const;
    double highest(Index begin, Index end) const;
    double mean(Index column) const {
        return rows() == 0 ? 0 : columns_[column].sum / static_cast<double>(rows());
    }
    /// Returns whether these columns hold only values from 0 to 1.
    bool areChances(Index begin, Index end) const {
        return lowest(begin, end) >= -1e-3 && highest(begin, end) <= 1.01;
    }
    bool areChances() const { return areChances(0, size()); }
    /// Returns where the run of such columns from `begin` ends.
    Index endOfChances(Index begin) const;
    bool isWhole(Index column) const;
    /// Returns the share of rows whose four numbers from `first` are two corners in order.
    double shareInOrder(Index first) const;

private:
    struct Column {
        double lowest = INFINITY, highest = -INFINITY, sum = 0;
    };
    Tensor table_;
    std::vector<Column> columns_;
};

/// Returns the shape without its leading axes of extent 1, down to `rank` axes.
Shape trimmedShape(const Traced& x, std::size_t rank);
Index cellsAt(const Site& site, Index stride);
/// Returns the usual strides whose cells, with `anchors` rows each, make this many rows.
std::optional<List> stridesMaking(const Site& site, Index rows, Index anchors = 1);

/// This is one stride's output, as rows of cells.
struct Level {
    const Traced* output;
    Index stride;
    Index width;
    /// It is [1, width, rows, columns], and not a table.
    bool isMap;
};
/// Returns the outputs that have `anchors` rows for each cell of some stride, finest first.
std::vector<Level> levelsOf(const Site& site, Index anchors = 1);
std::vector<Level> withWidth(std::vector<Level> levels, Index width);
List stridesOf(const std::vector<Level>& levels);

/// Adds the steps of a decoder. Each is named by the first argument.
struct Steps {
    explicit Steps(Site& where) : site(where) {}

    Traced apply(const std::string& name, const std::string& op, const Traced& x,
                 const Settings& attrs = {}) const;
    Traced combine(const std::string& name, const std::string& op, const Traced& x, const Traced& y) const;
    Traced combine(const std::string& name, const std::string& op, const Traced& x, double y) const;
    Traced concat(const std::string& name, const std::vector<Traced>& parts, Index axis) const;
    /// Returns x as a float32 table of this width.
    Traced table(const std::string& name, const Traced& x, Index width) const;
    /// The same for an output that has a row for each column.
    Traced turnedTable(const std::string& name, const Traced& x, Index width) const;
    /// Returns the levels as one table.
    Traced joined(const std::string& name, const std::vector<Level>& levels) const;
    Traced columns(const std::string& name, const Traced& table, Index begin, Index end) const;
    /// Returns one column, as a list.
    Traced column(const std::string& name, const Traced& table, Index column) const;
    /// Adds a sigmoid unless the table's values lie from 0 to 1 already.
    Traced chances(const std::string& name, const Traced& table) const;

    struct Grid {
        Traced cells, strides, sizes;
    };
    Grid grid(const List& strides, Settings attrs = {}) const;
    /// Returns cxcywh for offsets from each cell and logarithms of sizes, both in strides.
    Traced boxesOnGrid(const Traced& table, const Grid& grid) const;
    /// Returns xyxy for the distances in strides from each cell to the left, top, right and bottom.
    Traced boxesAround(const Traced& distances, const Grid& grid) const;
    /// Returns cxcywha for rows that start with cxcywh.
    Traced turnedBoxes(const Traced& rows, Index angleColumn) const;

    /// Sets the scores and classes to each row's best. The first column is class `firstClass`.
    void takeBestClass(Decoding& decoding, const Traced& classScores, Index firstClass = 0) const;
    /// Sets the boxes, scores and classes to the best pairs of row and class.
    void takeBestPairs(Decoding& decoding, const Traced& boxes, const Traced& classScores, Index most) const;

    Site& site;
};

} // namespace loupe::heads
