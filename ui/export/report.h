#pragma once

#include <variant>

#include "engine/io/progress.h"
#include "engine/runtime/executor.h"
#include "ui/export/drawing.h"

// A report writes an experiment up for someone else. It is worded once, as blocks of plain text that each
// format escapes in its own way. These functions block, and throw Error and Cancelled.
namespace loupe::report {

/// The text and the figures are this wide, in the renderer's units.
inline constexpr double width = 680;

struct Heading {
    int level = 1;
    QString text;
    /// The aside follows on the same line, in a quieter style.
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

/// Facts are short values, each with its name.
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
    /// Drawing is put off until it is written, so that one picture at a time is in memory.
    std::function<Drawing()> draw;
};

using Part = std::variant<Heading, Paragraph, Alert, Facts, Table, Command, Illustration>;

struct Contents {
    QString title;
    std::vector<Part> parts;
    /// Each step or pin that failed has a sentence here.
    Words problems;

    void add(Part part) { parts.push_back(std::move(part)); }
};

struct Request {
    Executor executor;
    Experiment experiment;
    RunSettings settings;
    /// These follow `tensorloupe run` to load it: the file, and any flags that change it.
    Words arguments;
    /// The file lacks some of the experiment, or is not there.
    bool unsaved = false;
};

/// Returns the user's note. One that was saved as something other than text comes back as its JSON.
QString notesOf(const Experiment& experiment);

Contents contentsOf(const Request& request, const std::stop_token& stop);

QByteArray html(const Contents& contents, const JobControl& control);
QByteArray pdf(const Contents& contents, const JobControl& control);

/// Saves a .html, a .pdf, or a .md with a folder of images beside it. Returns the problems.
Words save(const std::filesystem::path& path, const Request& request, const JobControl& control);

} // namespace loupe::report
