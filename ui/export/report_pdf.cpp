#include <QBuffer>
#include <QLocale>
#include <QPainter>
#include <QPdfWriter>
#include <numeric>

#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/export/report.h"
#include "ui/render/text_flow.h"

// QTextDocument would turn the figures into images and part them from their headings, so pages are set here.
namespace loupe::report {
namespace {

constexpr double margin = 70;
constexpr double pageWidth = width + 2 * margin;
constexpr double cellGap = 18;

/// A band runs across the page, and is never split.
struct Band {
    double height = 0;
    std::function<void(QPainter&)> paint;
    /// This space is dropped at the top of a page.
    double spaceBefore = 0;
    bool keepsWithNext = false;
};

/// Turns one part into bands.
struct Typesetter {
    void addLines(const TextFlow& text, double spaceBefore, bool keepsWithNext, double indent = 0,
                  const std::function<void(QPainter&, double)>& behind = {}) {
        const auto flow = std::make_shared<TextFlow>(text);
        for (int line = 0; line < flow->lines(); ++line) {
            const auto paint = [=](QPainter& painter) {
                if (behind) behind(painter, flow->lineHeight());
                flow->paintLines(painter, {indent, 0}, line, line + 1);
            };
            // No line is left alone at either end of a page.
            const bool joined = line + 1 < flow->lines() && (line == 0 || line + 2 == flow->lines());
            bands.push_back(
                {flow->lineHeight(), paint, line == 0 ? spaceBefore : 0, keepsWithNext || joined});
        }
    }

    void operator()(const Heading& heading) {
        const int size = std::array{26, 18, 15, 13}.at(heading.level - 1);
        TextFlow flow(width, size * 1.35);
        flow.add(heading.text, theme::sans(size, QFont::DemiBold), colours.text, 8)
            .add(heading.aside, theme::sans(13), colours.muted);
        addLines(flow, std::array{0, 28, 22, 14}.at(heading.level - 1), true);
        if (heading.level == 2) addRule(4, colours.line, true);
    }

    void operator()(const Paragraph& paragraph) {
        addLines(TextFlow(width, 19).add(paragraph.text, theme::sans(paragraph.quiet ? 12 : 13),
                                         paragraph.quiet ? colours.muted : colours.text),
                 8, paragraph.text.endsWith(':'));
    }

    void operator()(const Alert& alert) {
        const QColor colour = alert.isError ? colours.error : colours.warning;
        TextFlow flow(width - 14, 19);
        flow.add(alert.place, theme::sans(13, QFont::DemiBold), colours.text, 8)
            .add(alert.code, theme::sans(12), colour)
            .endLine()
            .add(alert.text, theme::sans(13), colours.text);
        addLines(flow, 12, false, 14, [colour](QPainter& painter, double height) {
            painter.fillRect(QRectF(0, 0, 3, height + 0.3), colour);
        });
    }

    void operator()(const Facts& facts) {
        const QFont font = theme::sans(12);
        TextFlow flow(width, 18);
        for (const auto& [name, value] : facts.entries) {
            flow.reserve(TextFlow::widthOf(name + value, font) + 6)
                .add(name, font, colours.muted, 5)
                .add(value, font, colours.text, 18);
        }
        addLines(flow, 5, false);
    }

    void operator()(const Table& table) {
        QStringList names;
        for (const auto& column : table.columns) names << column.first;
        const std::vector<double> widths = widthsOf(table);
        addRow(table, names, widths, true);
        for (const QStringList& row : table.rows) addRow(table, row, widths, false);
    }

    void operator()(const Command& command) {
        addLines(TextFlow(width - 20, 24).add(command.text, theme::mono(11), colours.text), 6, false, 10,
                 [fill = colours.panel](QPainter& painter, double height) {
                     painter.fillRect(QRectF(0, 1, width, height + 2), fill);
                 });
    }

    void operator()(const Illustration& illustration) {
        const Drawing drawing = illustration.draw();
        const double scale = std::min(1.0, 0.75 * pageRoom / drawing.size.height());
        if (!bands.empty()) bands.back().keepsWithNext = true;
        const auto paint = [drawing, scale](QPainter& painter) {
            painter.scale(scale, scale);
            drawing.paint(painter);
        };
        bands.push_back({drawing.size.height() * scale, paint, 8, true});
    }

    void addRule(double spaceBefore, QColor colour, bool keepsWithNext) {
        bands.back().keepsWithNext = true;
        bands.push_back({1,
                         [colour](QPainter& painter) { painter.fillRect(QRectF(0, 0, width, 0.7), colour); },
                         spaceBefore, keepsWithNext});
    }

    static QFont fontOf(Table::Style style) {
        return style == Table::Style::Code ? theme::mono(11) : theme::sans(12);
    }

    /// Each column gets what it needs, and the widest give way if that is too much.
    static std::vector<double> widthsOf(const Table& table) {
        std::vector<double> widths;
        for (const auto& [name, style] : table.columns) {
            double needed = TextFlow::widthOf(name, theme::sans(12));
            for (const QStringList& row : table.rows)
                needed = std::max(needed, TextFlow::widthOf(row[std::ssize(widths)], fontOf(style)));
            widths.push_back(std::min(needed + 2, width));
        }
        const double room = width - cellGap * static_cast<double>(widths.size() - 1);
        const auto spare = [&] { return room - std::accumulate(widths.begin(), widths.end(), 0.0); };
        while (spare() < 0) *std::ranges::max_element(widths) -= 4;
        const double share = spare() / static_cast<double>(widths.size());
        for (double& each : widths) each += share;
        return widths;
    }

    void addRow(const Table& table, const QStringList& cells, const std::vector<double>& widths, bool heads) {
        auto flows = std::make_shared<std::vector<std::pair<double, TextFlow>>>();
        double left = 0;
        int lines = 1;
        for (qsizetype i = 0; i < cells.size(); left += widths[i++] + cellGap) {
            const Table::Style style = table.columns[i].second;
            const QFont font = heads ? theme::sans(12) : fontOf(style);
            const double indent =
                style == Table::Style::Number ? widths[i] - TextFlow::widthOf(cells[i], font) : 0;
            flows->emplace_back(
                left + indent, TextFlow(widths[i]).add(cells[i], font, heads ? colours.muted : colours.text));
            lines = std::max(lines, flows->back().second.lines());
        }
        for (int line = 0; line < lines; ++line) {
            const auto paint = [flows, line](QPainter& painter) {
                for (const auto& [x, flow] : *flows) flow.paintLines(painter, {x, 0}, line, line + 1);
            };
            bands.push_back({17, paint, line > 0 ? 0.0 : heads ? 10.0 : 3.0, true});
        }
        // A short table stays on one page.
        addRule(3, heads ? colours.line : colours.well,
                heads || (table.rows.size() <= 12 && &cells != &table.rows.back()));
    }

    double pageRoom = 0;
    std::vector<Band> bands;
    const theme::Colours& colours = theme::light;
};

class Pages {
public:
    Pages(QIODevice& device, const QString& title) : writer_(&device), title_(legible(title).simplified()) {
        const QLocale::Territory territory = QLocale::system().territory();
        const bool letter = territory == QLocale::UnitedStates || territory == QLocale::Canada;
        writer_.setPageSize(QPageSize(letter ? QPageSize::Letter : QPageSize::A4));
        beginPdf(writer_, painter_, title, pageWidth);
        room_ = pageWidth * writer_.height() / writer_.width() - 2 * margin;
        paintFooter();
    }

    double room() const { return room_; }

    /// Prints and removes the bands, but for those at the end that wait for what follows them.
    void print(std::vector<Band>& bands, bool all) {
        auto first = bands.begin();
        for (auto last = first; last != bands.end(); ++last) {
            if (last + 1 == bands.end() ? !all : last->keepsWithNext) continue;
            double needed = 0;
            for (auto band = first; band <= last; ++band) needed += band->spaceBefore + band->height;
            if (used_ + needed > room_ && needed <= room_) turn();
            for (; first <= last; ++first) printBand(*first);
        }
        bands.erase(bands.begin(), first);
    }

private:
    void printBand(const Band& band) {
        if (used_ + band.spaceBefore + band.height > room_) turn();
        if (used_ > 0) used_ += band.spaceBefore;
        painter_.save();
        painter_.translate(margin, margin + used_);
        band.paint(painter_);
        painter_.restore();
        used_ += band.height;
    }

    void turn() {
        if (used_ == 0) return;
        writer_.newPage();
        ++page_;
        used_ = 0;
        paintFooter();
    }

    void paintFooter() {
        const QFont font = theme::sans(11);
        const QString number = QString::number(page_);
        const QString title = QFontMetricsF(font).elidedText(title_, Qt::ElideRight, width - 80);
        const QPointF corner(margin, margin + room_ + 20);
        TextFlow(width).add(title, font, theme::light.muted).paint(painter_, corner);
        TextFlow(width)
            .add(number, font, theme::light.muted)
            .paint(painter_, corner + QPointF(width - TextFlow::widthOf(number, font), 0));
    }

    QPdfWriter writer_;
    QPainter painter_;
    QString title_;
    double room_ = 0;
    double used_ = 0;
    int page_ = 1;
};

} // namespace

QByteArray pdf(const Contents& contents, const JobControl& control) {
    QBuffer encoded;
    encoded.open(QBuffer::WriteOnly);
    {
        Pages pages(encoded, contents.title);
        Typesetter typesetter{pages.room()};
        Index done = 0;
        for (const Part& part : contents.parts) {
            reportProgress(control, done++, std::ssize(contents.parts));
            // A figure holds on to its statistics, and not to the next section.
            if (std::holds_alternative<Heading>(part) && done > 1 &&
                !std::holds_alternative<Heading>(contents.parts[done - 2]))
                pages.print(typesetter.bands, true);
            std::visit(typesetter, part);
        }
        pages.print(typesetter.bands, true);
    }
    return encoded.data();
}

} // namespace loupe::report
