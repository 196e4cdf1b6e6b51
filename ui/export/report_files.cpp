#include <QCryptographicHash>
#include <QFile>
#include <QRegularExpression>
#include <QUrl>

#include "engine/export/data.h"
#include "ui/common/text.h"
#include "ui/export/report.h"

// The macro has to stand outside any namespace.
static void loadStyleSheet() {
    Q_INIT_RESOURCE(resources);
}

namespace loupe::report {
namespace {

namespace fs = std::filesystem;

template <class Writer>
QString written(const Contents& contents, Writer& writer, const JobControl& control) {
    QString text;
    Index done = 0;
    for (const Part& part : contents.parts) {
        reportProgress(control, done++, std::ssize(contents.parts));
        text += std::visit(writer, part) + "\n\n";
    }
    return text;
}

struct HtmlWriter {
    static QString element(const QString& tag, const QString& text, const QString& style = {}) {
        return '<' + tag + (style.isEmpty() ? "" : " class=\"" + style + '"') + '>' +
               legible(text).toHtmlEscaped().replace('\n', "<br>") + "</" + tag + '>';
    }

    QString operator()(const Heading& heading) const {
        const QString tag = 'h' + QString::number(heading.level);
        return '<' + tag + '>' + element("span", heading.text) +
               (heading.aside.isEmpty() ? "" : ' ' + element("small", heading.aside)) + "</" + tag + '>';
    }
    QString operator()(const Paragraph& paragraph) const {
        return element("p", paragraph.text, paragraph.quiet ? "quiet" : "");
    }
    QString operator()(const Alert& alert) const {
        return (alert.isError ? "<aside class=\"error\">" : "<aside>") + element("b", alert.place) + ' ' +
               element("small", alert.code) + element("p", alert.text) + "</aside>";
    }
    QString operator()(const Facts& facts) const {
        QString text = "<dl>";
        for (const auto& [name, value] : facts.entries)
            text += "<div>" + element("dt", name) + ' ' + element("dd", value) + "</div>";
        return text + "</dl>";
    }
    QString operator()(const Table& table) const {
        const auto styleOf = [&](qsizetype column) {
            return std::array{"", "number", "code"}[static_cast<std::size_t>(table.columns[column].second)];
        };
        QString text = "<table><thead><tr>";
        for (qsizetype i = 0; i < std::ssize(table.columns); ++i)
            text += element("th", table.columns[i].first, styleOf(i));
        text += "</tr></thead><tbody>";
        for (const QStringList& row : table.rows) {
            text += "\n<tr>";
            for (qsizetype i = 0; i < row.size(); ++i) text += element("td", row[i], styleOf(i));
            text += "</tr>";
        }
        return text + "</tbody></table>";
    }
    QString operator()(const Command& command) const { return element("pre", command.text); }
    QString operator()(const Illustration& illustration) {
        const Drawing drawing = illustration.draw();
        return QString("<figure style=\"width:%1%\">").arg(100 * drawing.size.width() / width, 0, 'f', 1) +
               svgOf(drawing, QString("figure%1-").arg(++figures), 2) + "</figure>";
    }

    int figures = 0;
};

struct MarkdownWriter {
    static QString escaped(const QString& text) {
        // This matches markup anywhere, then what would become a link, then what would start a list or a
        // heading.
        static const QRegularExpression markup(
            R"([\\`*\[\]<>&|#~$@{}]|(?<![a-z0-9])_|_(?![a-z0-9])|:(?=[/\w])|(?<=www)\.|^[-+=])",
            QRegularExpression::CaseInsensitiveOption);
        static const QRegularExpression numbered(R"(^(\d+)([.)])(?= |$))");
        QStringList lines = legible(text).split('\n');
        for (QString& line : lines) {
            line = line.trimmed();
            QString safe;
            qsizetype done = 0;
            for (const QRegularExpressionMatch& match : markup.globalMatch(line)) {
                safe += line.mid(done, match.capturedStart() - done) + '\\';
                done = match.capturedStart();
            }
            line = safe.append(line.mid(done)).replace(numbered, R"(\1\\2)");
        }
        return lines.join("<br>");
    }

    QString operator()(const Heading& heading) const {
        return QString(heading.level, '#') + ' ' + escaped(heading.text) +
               (heading.aside.isEmpty() ? "" : " (" + escaped(heading.aside) + ')');
    }
    QString operator()(const Paragraph& paragraph) const { return escaped(paragraph.text); }
    QString operator()(const Alert& alert) const {
        return "> **" + escaped(alert.place) + "** (" + alert.code + "): " + escaped(alert.text);
    }
    QString operator()(const Facts& facts) const {
        QStringList lines;
        for (const auto& [name, value] : facts.entries)
            lines << escaped(name) + " **" + escaped(value) + "**";
        return lines.join(" ·\n");
    }
    QString operator()(const Table& table) const {
        QString text = "|";
        QString rule = "\n|";
        for (const auto& [name, style] : table.columns) {
            text += ' ' + name + " |";
            rule += style == Table::Style::Number ? "--:|" : "---|";
        }
        text += rule;
        for (const QStringList& row : table.rows) {
            text += "\n|";
            for (const QString& cell : row) text += ' ' + escaped(cell) + " |";
        }
        return text;
    }
    QString operator()(const Command& command) const {
        QString fence = "```";
        while (command.text.contains(fence)) fence += '`';
        return fence + "sh\n" + legible(command.text) + '\n' + fence;
    }
    QString operator()(const Illustration& illustration) {
        const Drawing drawing = illustration.draw();
        const QByteArray png = pngOf(imageOf(drawing, drawing.size.width() * 2));
        // An image is named by its contents, so that writing it never changes a picture that the earlier
        // report shows.
        const QString name = QString("figure-%1-").arg(images.size() + 1) +
                             QCryptographicHash::hash(png, QCryptographicHash::Sha256).toHex().left(8) +
                             ".png";
        images[name.toStdString()] = png;
        return "![" + escaped(drawing.title.simplified()) + "](" +
               QByteArray::fromStdString(folder.filename().string()).toPercentEncoding() + '/' + name + ')';
    }

    fs::path folder;
    std::map<std::string, QByteArray> images;
};

void saveMarkdown(const fs::path& path, const Contents& contents, const JobControl& control) {
    MarkdownWriter writer{path.parent_path() / (path.stem().string() + "-images")};
    const QByteArray text = written(contents, writer, control).chopped(1).toUtf8();
    std::error_code error;
    std::vector<fs::path> made;
    if (!writer.images.empty() && fs::create_directory(writer.folder, error)) made.push_back(writer.folder);
    if (error) fail("cannot make the folder {}: {}", writer.folder.string(), error.message());
    try {
        for (const auto& [name, png] : writer.images) {
            if (!fs::exists(writer.folder / name, error)) made.insert(made.begin(), writer.folder / name);
            saveBytes(writer.folder / name, png, control.stop);
        }
        saveBytes(path, text, control.stop);
    } catch (...) {
        for (const fs::path& each : made) fs::remove(each, error);
        throw;
    }
    static const QRegularExpression ours(R"(\Afigure-\d+-[0-9a-f]{8}\.png\z)");
    for (const fs::directory_entry& entry : fs::directory_iterator(writer.folder, error)) {
        if (ours.match(fileNameOf(entry)).hasMatch() && !writer.images.contains(entry.path().filename()))
            fs::remove(entry, error);
    }
}

} // namespace

QByteArray html(const Contents& contents, const JobControl& control) {
    loadStyleSheet();
    QFile style(":/report.css");
    style.open(QFile::ReadOnly);
    HtmlWriter writer;
    const QString head = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
)";
    return (head + HtmlWriter::element("title", contents.title.simplified()) + "\n<style>\n" +
            style.readAll() + "</style>\n</head>\n<body>\n<main>\n" + written(contents, writer, control) +
            "</main>\n</body>\n</html>\n")
        .toUtf8();
}

Words save(const fs::path& path, const Request& request, const JobControl& control) {
    const std::string extension = extensionOf(path);
    if (extension != ".html" && extension != ".pdf" && extension != ".md")
        fail("{}: a report's name must end in .html, .pdf or .md", path.string());
    const Contents contents = contentsOf(request, control.stop);
    if (extension == ".md") {
        saveMarkdown(path, contents, control);
    } else {
        saveBytes(path, (extension == ".pdf" ? pdf : html)(contents, control), control.stop);
    }
    return contents.problems;
}

} // namespace loupe::report
