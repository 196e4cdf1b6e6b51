#pragma once

#include <QFile>
#include <QTemporaryDir>
#include <QTest>

#include "engine/io/literal.h"
#include "engine/io/loader/load_file.h"
#include "engine/io/read_file.h"
#include "engine/io/text/cells.h"

namespace loupe {

inline std::filesystem::path sample(std::string_view name) {
    return std::filesystem::path(SOURCE_DIR) / "tests/files" / name;
}

/// Parses text such as "box_format=xywh size=[640,480]".
inline Settings optionsIn(std::string_view text) {
    Settings options;
    for (const std::string_view pair : split(text, " ")) {
        const std::size_t equals = pair.find('=');
        options[std::string(pair.substr(0, equals))] = parseSetting(pair.substr(equals + 1));
    }
    return options;
}

/// Returns text such as "float32 2×2: 1 2 3 4".
inline QString described(const Tensor& tensor) {
    std::string text = specText(tensor.spec()) + ':';
    for (Index i = 0; i < tensor.size(); ++i) text += ' ' + elementText(tensor, i);
    return QString::fromStdString(text);
}

/// Returns each box's corners, score and class, as in "1 2 3 4 0.5 7 | ...". Anything else is described as a
/// tensor.
inline QString described(const LoadedFile& file) {
    if (file.kind != FileKind::Boxes) return described(file.tensor);
    std::string text;
    for (Index box = 0; box < file.scores.size(); ++box) {
        if (box > 0) text += " | ";
        for (Index k = 0; k < 4; ++k) text += elementText(file.tensor, 4 * box + k) + ' ';
        text += elementText(file.scores, box) + ' ' + elementText(file.classes, box);
    }
    return QString::fromStdString(text);
}

/// Returns what the file loads as, or else "error: " or "ambiguous: " and the message.
inline QString outcomeOf(const std::filesystem::path& path, const Settings& options = {}) {
    try {
        return described(loadFile(path, options));
    } catch (const AmbiguousFile& error) {
        return QString("ambiguous: ") + error.what();
    } catch (const Error& error) {
        return QString("error: ") + error.what();
    }
}

/// Returns a .npy file with this header, which need not match the values.
inline std::string npyBytes(std::string_view descr, std::string_view shape, std::string_view values,
                            bool fortran = false) {
    const std::string header = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': ({}), }}\n", descr,
                                           fortran ? "True" : "False", shape);
    return std::string("\x93NUMPY\1\0", 8) + char(header.size()) + '\0' + header + std::string(values);
}

/// Holds a temporary folder for the files that a test makes up.
class Scratch {
public:
    std::filesystem::path path(std::string_view name = "input") const {
        return std::filesystem::path(folder_.path().toStdString()) / name;
    }
    std::filesystem::path write(std::string_view bytes, std::string_view name = "input") const {
        // Truncating instead would make ext4 flush to disk each time.
        std::filesystem::remove(path(name));
        QFile file(path(name));
        if (!file.open(QFile::WriteOnly) ||
            file.write(bytes.data(), std::ssize(bytes)) != std::ssize(bytes)) {
            fail("cannot write {}", path(name).string());
        }
        return path(name);
    }

private:
    QTemporaryDir folder_;
};

} // namespace loupe
