#pragma once

#include <variant>

#include "engine/io/progress.h"
#include "engine/runtime/executor.h"
#include "ui/export/drawing.h"

// An experiment written up for someone else. It is worded once, as blocks of plain text that each format
// escapes in its own way. All of it is heavy, and throws Error and Cancelled.
namespace loupe::report {

/// Of the text and the figures, in the renderer's units.
inline constexpr double width = 680;

struct Heading {
    int level = 1;
    QString text;
    /// Quieter, on the same line.
    QString aside;
};

struct Paragraph {
    QString text;
    bool quiet = false;
};

struct Alert {
    QString place;
    QString code;
    QString text;
    bool isError = false;
};

/// Short values, each with its name.
struct Facts {
    std::vector<std::pair<QString, QString>> entries;
};

struct Table {
    enum class Style { Text, Number, Code };
    std::vector<std::pair<QString, Style>> columns;
    std::vector<QStringList> rows;
};

struct Command {
    QString text;
};

struct Illustration {
    /// Put off until it is written, so that one picture at a time is in memory.
    std::function<Drawing()> draw;
};

using Part = std::variant<Heading, Paragraph, Alert, Facts, Table, Command, Illustration>;

struct Contents {
    QString title;
    std::vector<Part> parts;
    /// A sentence for each step or pin that failed.
    Words problems;

    void add(Part part) { parts.push_back(std::move(part)); }
};

struct Request {
    Experiment experiment;
    RunSettings settings;
    /// What follows `tensorloupe run` to load it: the file, and any flags that change it.
    Words arguments;
    /// The file lacks some of the experiment, or is not there.
    bool unsaved = false;
};

/// The user's notes, under "note".
QString notesOf(const Experiment& experiment);

Contents contentsOf(const Request& request, const std::stop_token& stop);

QByteArray html(const Contents& contents, const ExportControl& control);
QByteArray pdf(const Contents& contents, const ExportControl& control);

/// As .html, .pdf, or .md with a folder of images beside it. Gives the problems.
Words save(const std::filesystem::path& path, const Request& request, const ExportControl& control);

} // namespace loupe::report
