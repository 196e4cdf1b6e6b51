#include "ui/dataset/class_panel.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QTableView>

#include "engine/evaluation/wording.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace loupe {

/// Lists the classes that have an object or a box.
class ClassPanel::Rows : public QAbstractTableModel {
public:
    enum Column { Name, Objects, Missed, Spurious, Ap, ColumnCount };
    using QAbstractTableModel::QAbstractTableModel;

    void show(std::shared_ptr<const charts::Evaluation> evaluation) {
        beginResetModel();
        evaluation_ = std::move(evaluation);
        places.clear();
        for (int place = 0; evaluation_ && place < std::ssize(evaluation_->here.byClass); ++place) {
            if (numberAt(place, Objects) + numberAt(place, Spurious) > 0) places.push_back(place);
        }
        std::ranges::stable_sort(places, [&](int a, int b) {
            if (order_ == Qt::DescendingOrder) std::swap(a, b);
            return sortedBy_ == Name ? nameAt(a) < nameAt(b)
                                     : numberAt(a, sortedBy_) < numberAt(b, sortedBy_);
        });
        endResetModel();
    }
    void sort(int column, Qt::SortOrder order) override {
        sortedBy_ = column;
        order_ = order;
        show(evaluation_);
    }

    int rowCount(const QModelIndex&) const override { return static_cast<int>(places.size()); }
    int columnCount(const QModelIndex&) const override { return ColumnCount; }
    QVariant headerData(int column, Qt::Orientation, int role) const override {
        if (role == Qt::TextAlignmentRole) return alignmentOf(column);
        return role == Qt::DisplayRole && column < ColumnCount
                   ? std::array{"class", "objects", "missed", "spurious", "AP"}[column]
                   : QVariant();
    }
    QVariant data(const QModelIndex& index, int role) const override {
        const int place = places[index.row()], column = index.column();
        if (role == Qt::TextAlignmentRole) return alignmentOf(column);
        if (role == Qt::ToolTipRole)
            return plainTip(
                qt(nameAt(place) + ": AP50 " + evaluation::scoreText(evaluation_->here.byClass[place].ap50)));
        if (role != Qt::DisplayRole) return {};
        return qt(column == Name ? nameAt(place)
                  : column == Ap ? evaluation::scoreText(numberAt(place, Ap))
                                 : grouped(std::llround(numberAt(place, column))));
    }

    /// Each row has its class's place in the table of classes.
    std::vector<int> places;

private:
    static int alignmentOf(int column) {
        return static_cast<int>(Qt::AlignVCenter | (column == Name ? Qt::AlignLeft : Qt::AlignRight));
    }
    const std::string& nameAt(int place) const { return evaluation_->here.classes.table[place].name; }
    double numberAt(int place, int column) const {
        const auto& [counts, ap, ap50, curves] = evaluation_->here.byClass[place];
        return column == Ap ? ap
                            : static_cast<double>(column == Objects  ? counts.objects
                                                  : column == Missed ? counts.missed()
                                                                     : counts.spurious);
    }

    std::shared_ptr<const charts::Evaluation> evaluation_;
    int sortedBy_ = Missed;
    Qt::SortOrder order_ = Qt::DescendingOrder;
};

ClassPanel::ClassPanel(const DatasetScorer& scorer, DatasetFocus& focus)
    : scorer_(scorer),
      focus_(focus),
      rows_(new Rows(this)),
      table_(new QTableView),
      notes_(makeParagraph({}, "muted")) {
    table_->setObjectName("classes");
    table_->setAccessibleName("Classes");
    table_->setModel(rows_);
    table_->setFont(theme::sans(12));
    table_->setShowGrid(false);
    table_->setWordWrap(false);
    table_->setTabKeyNavigation(false);
    table_->setSelectionBehavior(QAbstractItemView::SelectRows);
    table_->setSelectionMode(QAbstractItemView::SingleSelection);
    table_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    table_->verticalHeader()->hide();
    table_->verticalHeader()->setDefaultSectionSize(22);
    QHeaderView& header = *table_->horizontalHeader();
    header.setMinimumSectionSize(30);
    header.setHighlightSections(false);
    header.setSectionResizeMode(QHeaderView::Fixed);
    header.setSectionResizeMode(Rows::Name, QHeaderView::Stretch);
    for (const auto& [column, across] :
         {std::pair{Rows::Objects, 50}, {Rows::Missed, 50}, {Rows::Spurious, 58}, {Rows::Ap, 48}})
        header.resizeSection(column, across);
    header.setSortIndicator(Rows::Missed, Qt::DescendingOrder);
    table_->setSortingEnabled(true);
    header.setSortIndicatorShown(false);
    notes_->setObjectName("datasetNotes");
    notes_->setAlignment(Qt::AlignTop);
    auto* notes = new QVBoxLayout(new QWidget);
    notes->setContentsMargins(0, 0, 0, 0);
    notes->addWidget(makeHeading("Notes"));
    notes->addWidget(notes_, 1);
    auto* classes = new QVBoxLayout;
    classes->setContentsMargins(12, 12, 2, 0);
    classes->addWidget(makeHeading("Classes"));
    classes->addWidget(table_, 1);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addLayout(classes, 3);
    column->addWidget(makeScrolled(notes->parentWidget()), 1);

    const auto choose = [this](const QModelIndex& index) {
        const charts::Focus& present = focus_.focus();
        const int place = rows_->places[index.row()];
        focus_.setFocus({present.group, present.reason,
                         present.classPlace == place ? std::nullopt : std::optional(place)});
    };
    connect(table_, &QTableView::clicked, this, choose);
    connect(table_, &QTableView::activated, this, choose);
    connect(rows_, &QAbstractItemModel::modelReset, this, &ClassPanel::showFocus);
    connect(&scorer, &DatasetScorer::evaluationChanged, this, &ClassPanel::showEvaluation);
    connect(&focus, &DatasetFocus::focusChanged, this, &ClassPanel::showFocus);
    showEvaluation();
}

void ClassPanel::showEvaluation() {
    constexpr std::size_t mostFailures = 20;
    const auto& evaluation = scorer_.evaluation();
    rows_->show(evaluation);
    for (QWidget* part : findChildren<QWidget*>(Qt::FindDirectChildrenOnly))
        part->setVisible(evaluation != nullptr);
    Words lines;
    if (evaluation) {
        lines = failuresText(*evaluation);
        if (lines.size() > mostFailures) {
            lines[mostFailures] = fmt::format("{} more failed, which the exported evidence lists.",
                                              lines.size() - mostFailures);
            lines.resize(mostFailures + 1);
        }
        for (const evaluation::DatasetFinding& finding : evaluation->remarks.findings)
            lines.push_back(finding.message);
        lines.push_back(fmt::format("The truth is {}, read as {}.",
                                    evaluation->dataset.truth.filename().string(),
                                    evaluation->truth().set.format));
        lines.insert(lines.end(), evaluation->remarks.notes.begin(), evaluation->remarks.notes.end());
    }
    notes_->setText(joined(lines, evaluation && evaluation->hasFailures() ? "\n" : " "));
}

void ClassPanel::showFocus() {
    const auto row = std::ranges::find(rows_->places, focus_.focus().classPlace.value_or(-1));
    row == rows_->places.end() ? table_->clearSelection()
                               : table_->selectRow(static_cast<int>(row - rows_->places.begin()));
}

} // namespace loupe
