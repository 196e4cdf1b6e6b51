#include "ui/document/importer.h"

#include <QBuffer>
#include <QCryptographicHash>
#include <QDir>
#include <QMimeData>
#include <QStandardPaths>
#include <QUrl>

#include "engine/analysis/compare/compare_target.h"
#include "engine/edit/edits.h"
#include "engine/export/frozen_result.h"
#include "engine/graph/baselines.h"
#include "engine/io/paths.h"
#include "engine/io/write_file.h"
#include "engine/model/whole_model.h"
#include "ui/common/recent_files.h"
#include "ui/common/text.h"
#include "ui/document/dataset_drop.h"
#include "ui/document/model_drop.h"
#include "ui/document/result_step.h"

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

Importer::Importer(Document& document) : document_(document) {
    connect(&background_, &BackgroundWorker::failed, this, [this](const QString& message) {
        emit failed(message);
        startNext();
    });
}

void Importer::open(const QStringList& paths, const Destination& destination) {
    std::vector<std::filesystem::path> absolute;
    for (const QString& path : paths)
        absolute.push_back(tidyPath(std::filesystem::current_path() / path.toStdString() / "").parent_path());
    if (document_.view().showsDataset && document_.experiment().dataset &&
        destination == Destination::ownResult() && !absolute.empty())
        return document_.compareWith(WithFile{absolute.front()});
    enqueue([=, this]() -> Plan {
        return [=, this, isExpected = document_.view().showsDataset](ImportResult& result,
                                                                     const std::stop_token& stop) {
            const auto drop = destination.isNewInput()
                                  ? datasetAmong(absolute, result.experiment, isExpected, stop)
                                  : std::nullopt;
            if (drop) result.dataset = drop->dataset;
            std::error_code unreadable;
            if (std::ranges::any_of(absolute,
                                    [&](const auto& path) { return is_directory(path, unreadable); }))
                QMetaObject::invokeMethod(this, &Importer::browsing, Qt::QueuedConnection);
            return requestsForPaths(drop ? drop->others : absolute, destination);
        };
    });
}

bool Importer::canOpen(const QMimeData& mime) {
    return !localPaths(mime).isEmpty() || mime.hasImage() || (mime.hasText() && !mime.hasUrls());
}

void Importer::open(const QMimeData& mime, const Destination& destination) {
    if (!canOpen(mime)) return emit failed("There is no file, image or table here to open.");
    if (const QStringList paths = localPaths(mime); !paths.isEmpty()) return open(paths, destination);
    const QString text = mime.text().trimmed();
    if (!mime.hasImage() && text.startsWith('/')) return open(text.split('\n'), destination);

    // A PNG is kept byte for byte, since decoding it through Qt could change its values.
    const QByteArray png = mime.data("image/png");
    const QImage image = png.isEmpty() ? mime.imageData().value<QImage>() : QImage();
    const Plan plan = [=](ImportResult&, const std::stop_token&) {
        QBuffer encoded;
        if (!image.isNull()) image.save(&encoded, "PNG");
        const QByteArray picture = png + encoded.data();
        return requestsForPaths(
            {picture.isEmpty() ? keepPasted(text.toUtf8() + '\n', ".txt") : keepPasted(picture, ".png")},
            destination);
    };
    enqueue([plan] { return plan; });
}

void Importer::paste(const QMimeData& mime) {
    const ViewRequest& view = document_.view();
    const bool isNumbers =
        mime.hasText() && !mime.hasUrls() && !mime.hasImage() && !mime.text().trimmed().startsWith('/');
    const bool awaitsResult = !view.showsDataset && document_.selectedStep() &&
                              (document_.experiment().model || view.kind == ViewKind::Difference);
    open(mime, isNumbers && awaitsResult ? Destination::ownResult() : Destination{});
}

void Importer::openAs(const Source& source, const Destination& destination) {
    enqueue([=] {
        return [=](ImportResult&, const std::stop_token&) {
            return std::vector<FileRequest>{{source, destination, true}};
        };
    });
}

void Importer::stepThroughFolder(int pages) {
    // A held key repeats faster than files load, and must not go on paging once it is let go.
    if (waiting_.size() > 2) return;
    emit browsing();
    enqueue([this, pages]() -> Plan {
        return [this, pages, paged = pagedInputsOf(document_.experiment(), document_.runner().known())](
                   ImportResult&, const std::stop_token& stop) {
            if (!paged) fail("There is no image whose folder could be paged through.");
            return requestsForPage(*paged, imageBeside(paged->image.source.file, pages),
                                   document_.session().files(), stop);
        };
    });
}

void Importer::reopenModel(const std::string& head) {
    if (isBusy()) return;
    activeName_ = "the model";
    background_.submit(
        [this, head, experiment = document_.experiment()](const std::stop_token& stop) {
            return reopenedWithHead(document_.executor(), experiment, head, {stop});
        },
        [this](Experiment experiment) {
            adoptModel(std::move(experiment), true);
            startNext();
        });
    emit stateChanged();
}

void Importer::freezeBaseline() {
    if (isBusy()) return;
    activeName_ = "the baseline";
    const Reference subject = document_.view().subject;
    const QString folder = QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/baselines";
    background_.submit(
        [=, this, run = RunRequest{document_.experiment(), document_.runner().settings()}](
            const std::stop_token& stop) {
            return frozenResult(document_.executor(), run, subject, folder.toStdString(), stop);
        },
        [this, subject](const Source& frozen) {
            std::string name;
            const Refusal refusal =
                document_.edit("Freeze a baseline", [&](Experiment& experiment, std::string&) {
                    name = setBaseline(experiment, subject, frozen);
                });
            refusal.isEmpty() ? document_.compareWith(WithInput{name}) : emit failed(refusal);
            startNext();
        });
    emit stateChanged();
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
        ImportResult start{document_.experiment(), document_.selected()};
        if (const auto& snapshot = document_.runner().snapshot()) {
            if (const Input* photo = imageFor(snapshot->experiment, snapshot->result, {}))
                start.photo = photo->source.file;
        }
        activeName_.clear();
        progress_.reset();
        background_.submit(
            [this, plan, start](const std::stop_token& stop) {
                ImportResult result = start;
                for (const FileRequest& request : plan(result, stop)) {
                    const auto progress =
                        std::bind_front(&Importer::report, this, fileNameOf(request.source.file));
                    progress(std::nullopt);
                    result.read(request, document_.session().files(), {stop, progress});
                }
                openDroppedModel(result, document_.executor(),
                                 {stop, std::bind_front(&Importer::report, this, "the model")});
                return result;
            },
            [this](ImportResult result) {
                deliver(std::move(result));
                startNext();
            });
    }
    emit stateChanged();
}

void Importer::report(const QString& name, std::optional<double> fraction) {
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
    refusal.isEmpty() ? document_.compareWith(WithInput{name}) : emit failed(refusal);
}

void Importer::adoptModel(Experiment opened, bool replacesSteps) {
    rememberFile(qt(modelInputOf(opened)->source.file.string()));
    if (!replacesSteps) return emit experimentRead(opened, {});
    const Refusal refusal =
        document_.edit("Open " + qt(opened.title), [&](Experiment& experiment, std::string& selected) {
            // The user's pins, figures and notes stay.
            experiment.title = opened.title;
            experiment.inputs = opened.inputs;
            experiment.steps = opened.steps;
            experiment.model = opened.model;
            experiment.expectations.clear();
            selected = opened.model->result;
        });
    refusal.isEmpty() ? document_.setView(opened.view) : emit failed(refusal);
}

void Importer::adoptDataset(const DatasetSource& dataset) {
    document_.command("Score on " + fileNameOf(dataset.truth),
                      [&](Experiment& experiment, std::string&) { experiment.dataset = dataset; });
    document_.showDataset();
}

void Importer::compareWithModel(const Source& source) {
    const auto& model = document_.experiment().model;
    if (!model) return emit failed("There is no model here to compare that one with. Open one first.");
    document_.select(model->result);
    document_.compareWith(WithFile{source.file});
}

void Importer::deliver(ImportResult result) {
    if (const auto& own = result.ownResult)
        CompareTarget::isModel(own->file)
            ? compareWithModel(*own)
            : adoptResult(*own, stepForResult(document_.experiment(), document_.runner().known(),
                                              result.selected, result.ownShape));
    if (result.fromModel && !result.replacesSteps && !result.files.empty()) {
        result.errors << "Only the model and its photo were opened. Drop the other files on it.";
        result.files.clear();
    }
    const bool opensAnew = result.fromModel && !result.replacesSteps;
    if (opensAnew) result.fromModel->dataset = result.dataset;
    if (result.fromModel) adoptModel(*result.fromModel, result.replacesSteps);
    if (result.opened) {
        if (!result.files.empty() || !result.questions.empty())
            result.errors << "Only the experiment was opened. Drop the other files on it.";
        emit experimentRead(result.opened->first, result.opened->second);
        result.files.clear();
        result.questions.clear();
    }
    if (!result.files.empty()) {
        const QString label = "Open " + fileNameOf(result.files.front().first.source.file);
        const Refusal refusal = document_.edit(label, [&](Experiment& experiment, std::string& selected) {
            std::vector<DroppedFile> added;
            for (const auto& [file, destination] : result.files) {
                destination.isNewInput() ? added.push_back(file)
                                         : replaceInput(experiment, destination.input, file.source);
                if (destination.isNewInput()) rememberFile(qt(file.source.file.string()));
            }
            const bool hadSteps = !experiment.steps.empty();
            if (!added.empty()) selected = addFiles(experiment, added, document_.runner().known());
            // Results that come with their truth are scored as they are.
            if (result.dataset && !hadSteps) experiment.steps.clear();
        });
        if (!refusal.isEmpty()) result.errors << refusal;
        const bool added = result.files.back().second.isNewInput();
        if (added && !showsSubject(document_.view().kind))
            document_.setView(ViewState{document_.view().subject});
    }
    if (result.dataset && !opensAnew) adoptDataset(*result.dataset);
    if (!result.errors.isEmpty()) emit failed(result.errors.mid(0, 5).join('\n'));
    for (const ImportQuestion& question : result.questions) emit questionRaised(question);
}

} // namespace loupe
