#include "ui/document/importer.h"

#include <QBuffer>
#include <QCryptographicHash>
#include <QDir>
#include <QMimeData>
#include <QStandardPaths>
#include <QUrl>

#include "engine/edit/edits.h"
#include "engine/io/write_file.h"
#include "ui/document/recent_files.h"
#include "ui/render/difference.h"
#include "ui/text.h"

namespace loupe {
namespace {

QStringList localPaths(const QMimeData& mime) {
    QStringList paths;
    for (const QUrl& url : mime.urls()) {
        if (url.isLocalFile()) paths << url.toLocalFile();
    }
    return paths;
}

/// An experiment can only name files, so what is pasted is kept as one, named after its contents.
std::filesystem::path keepPasted(const QByteArray& bytes, const QString& suffix) {
    const QDir folder(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation));
    folder.mkpath(".");
    const QString digest = QCryptographicHash::hash(bytes, QCryptographicHash::Sha1).toHex().left(10);
    const std::filesystem::path path = folder.filePath("pasted-" + digest + suffix).toStdString();
    writeFileAtomically(path, {std::string_view(bytes.constData(), bytes.size())});
    return path;
}

} // namespace

Importer::Importer(Document& document) : document_(document), files_(document.runner().files()) {
    connect(&background_, &Background::failed, this, [this](const QString& message) {
        emit failed(message);
        startNext();
    });
}

void Importer::open(const QStringList& paths, const std::string& replacing) {
    std::vector<std::filesystem::path> absolute;
    for (const QString& path : paths)
        absolute.emplace_back(QDir::cleanPath(QDir::current().absoluteFilePath(path)).toStdString());
    enqueue([=] { return [=](const std::stop_token&) { return wishesFor(absolute, replacing); }; });
}

bool Importer::canOpen(const QMimeData& mime) {
    return !localPaths(mime).isEmpty() || mime.hasImage() || (mime.hasText() && !mime.hasUrls());
}

void Importer::open(const QMimeData& mime, const std::string& replacing) {
    if (!canOpen(mime)) return emit failed("There is no file, image or table here to open.");
    if (const QStringList paths = localPaths(mime); !paths.isEmpty()) return open(paths, replacing);
    const QString text = mime.text().trimmed();
    if (!mime.hasImage() && text.startsWith('/')) return open(text.split('\n'), replacing);

    // A PNG is kept byte for byte, since decoding it through Qt could change its values.
    const QByteArray png = mime.data("image/png");
    const QImage image = png.isEmpty() ? mime.imageData().value<QImage>() : QImage();
    const Plan plan = [=](const std::stop_token&) {
        QBuffer encoded;
        if (!image.isNull()) image.save(&encoded, "PNG");
        const QByteArray picture = png + encoded.data();
        return wishesFor(
            {picture.isEmpty() ? keepPasted(text.toUtf8() + '\n', ".txt") : keepPasted(picture, ".png")},
            replacing);
    };
    enqueue([plan] { return plan; });
}

void Importer::openAs(const Source& source, const std::string& replacing) {
    enqueue([=] {
        return [=](const std::stop_token&) { return std::vector<Wish>{{source, replacing, true}}; };
    });
}

void Importer::turnPage(int pages) {
    // A held key repeats faster than files load, and must not go on paging once it is let go.
    if (waiting_.size() > 2) return;
    enqueue([this, pages]() -> Plan {
        const auto& snapshot = document_.runner().snapshot();
        const Input* backdrop = snapshot ? backdropFor(*snapshot, {}) : nullptr;
        const Input* image = backdrop ? document_.experiment().findInput(backdrop->name) : nullptr;
        if (!image)
            return [](const std::stop_token&) -> std::vector<Wish> {
                fail("There is no image whose folder could be paged through.");
            };
        std::vector<Input> boxes;
        for (const Input& input : document_.experiment().inputs) {
            const LoadedFile* file = snapshot->result.fileOf(input.name);
            if (!input.source.literal && &input != image && (!file || file->kind == FileKind::Boxes))
                boxes.push_back(input);
        }
        return [this, current = *image, boxes, pages](const std::stop_token& stop) {
            return wishesForPage(current, boxes, pages, *files_, stop);
        };
    });
}

void Importer::cancel() {
    waiting_.clear();
    background_.cancel();
    emit stateChanged();
}

void Importer::enqueue(std::function<Plan()> makePlan) {
    waiting_.push_back(std::move(makePlan));
    startNext();
}

void Importer::startNext() {
    if (!isBusy() && !waiting_.empty()) {
        const Plan plan = waiting_.front()();
        waiting_.pop_front();
        Haul start{document_.experiment(), document_.selected()};
        if (const auto& snapshot = document_.runner().snapshot()) {
            if (const Input* photo = backdropFor(*snapshot, {})) start.photo = photo->source.file;
        }
        activeName_.clear();
        progress_ = -1;
        background_.submit(
            [this, plan, start](const std::stop_token& stop) {
                Haul haul = start;
                for (const Wish& wish : plan(stop)) {
                    const auto progress =
                        std::bind_front(&Importer::report, this, fileNameOf(wish.source.file));
                    progress(-1);
                    haul.fetch(wish, *files_, {stop, progress});
                }
                return haul;
            },
            [this](Haul haul) {
                deliver(std::move(haul));
                startNext();
            });
    }
    emit stateChanged();
}

void Importer::report(const QString& name, double fraction) {
    QMetaObject::invokeMethod(this, [this, name, fraction] {
        activeName_ = name;
        progress_ = fraction;
        emit stateChanged();
    });
}

void Importer::adoptResult(const Source& source, const std::string& step) {
    const std::string name = "my_" + step;
    const Refusal refusal =
        document_.edit("Open " + fileNameOf(source.file), [&](Experiment& experiment, std::string& selected) {
            validate(experiment, Reference{step});
            selected = step;
            if (experiment.findStep(name) || !readersOf(experiment, name).empty())
                fail("{} is in use; rename it to make room for your result", name);
            experiment.findInput(name) ? replaceInput(experiment, name, source)
                                       : void(addInput(experiment, name, source));
        });
    refusal.isEmpty() ? document_.compareWith(std::string(inputTargetMark) + name) : emit failed(refusal);
}

void Importer::deliver(Haul haul) {
    if (haul.ownResult) adoptResult(*haul.ownResult, haul.selected);
    if (haul.opened) {
        if (!haul.files.empty() || !haul.questions.empty())
            haul.errors << "Only the experiment was opened. Drop the other files on it.";
        emit experimentRead(haul.opened->first, haul.opened->second);
        haul.files.clear();
        haul.questions.clear();
    }
    if (!haul.files.empty()) {
        const QString label = "Open " + fileNameOf(haul.files.front().first.source.file);
        const Refusal refusal = document_.edit(label, [&](Experiment& experiment, std::string& selected) {
            std::vector<DroppedFile> added;
            for (const auto& [file, replacing] : haul.files) {
                replacing.empty() ? added.push_back(file) : replaceInput(experiment, replacing, file.source);
                if (replacing.empty()) rememberFile(qt(file.source.file.string()));
            }
            if (!added.empty()) selected = addFiles(experiment, added, document_.runner().known());
        });
        if (!refusal.isEmpty()) haul.errors << refusal;
        const bool added = haul.files.back().second.empty();
        if (added && !showsSubject(document_.view().kind)) document_.setView({document_.view().subject});
    }
    if (!haul.errors.isEmpty()) emit failed(haul.errors.mid(0, 5).join('\n'));
    for (const ImportQuestion& question : haul.questions) emit questionRaised(question);
}

} // namespace loupe
