#pragma once

#include <QStringList>
#include <vector>

namespace loupe {

/// A filter is what a user types to narrow a table: "score > 0.5, suppressed". Every part has to hold.
class RowFilter {
public:
    RowFilter() = default;
    /// A comparison that names no column is about `usual`. Throws Error.
    RowFilter(const QString& text, const QStringList& columns, const QString& usual);

    bool isEmpty() const { return terms_.empty() && words_.isEmpty(); }
    /// Returns the parts that compare no number, for the table to match against its own words.
    const QStringList& words() const { return words_; }

    /// `numberIn(column)` gives the row's number in one of `columns`.
    template <class NumberIn>
    bool passes(NumberIn numberIn) const {
        for (const Term& term : terms_) {
            if (!term.holds(numberIn(term.column))) return false;
        }
        return true;
    }

private:
    struct Term {
        int column = 0;
        bool whenLess = false;
        bool whenEqual = false;
        bool whenGreater = false;
        double number = 0;

        bool holds(double value) const;
    };

    std::vector<Term> terms_;
    QStringList words_;
};

} // namespace loupe
