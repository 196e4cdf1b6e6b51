#include "ui/document/import_result.h"

#include "engine/export/open_experiment.h"
#include "engine/graph/experiment_file.h"
#include "engine/graph/steps.h"
#include "ui/common/text.h"

namespace loupe {
namespace {

/// Options that describe a kind of file carry over to the next one, and those that name a part of it do not.
Source inheriting(Source source, const Source& former) {
    source.options = former.options;
    source.annotations = former.annotations;
    source.options.erase("image");
    source.letterbox = former.letterbox;
    return source;
}

Source movedTo(Source source, const std::filesystem::path& path) {
    source.file = path;
    return source;
}

struct FileReader {
    /// The comparison reads it more forgivingly than an input is read, and says so if it cannot.
    void takeAsResult() {
        Source source = request.source;
        try {
            const DroppedFile file = load(source);
            if (file.contents->kind != FileKind::Boxes) result.ownShape = file.contents->tensor.shape();
        } catch (const AmbiguousFile& ambiguity) {
            // A detector's answer is tried in each way that it can be read.
            if (hasRole(result.experiment.findStep(result.selected), OpRole::ListsBoxes) &&
                !ambiguity.readings.empty() && !ambiguity.readings.front().options.contains("image")) {
                result.ownResult = source;
                return;
            }
            for (const Reading& reading : ambiguity.readings) {
                if (reading.options == Settings{{"format", std::string("table")}})
                    source.options = reading.options;
            }
            if (source.options.empty() && !request.settled)
                return ask(qt(ambiguity.what()), ambiguity.readings);
        } catch (const Error&) {
        }
        result.ownResult = source;
    }

    void takeAsInput() {
        const std::filesystem::path& path = request.source.file;
        // A file that has only moved is read as before.
        if (const Source* former = formerSource();
            former && former->file.filename() == path.filename() && tryToAdd(movedTo(*former, path)))
            return;
        const DroppedFile file = load(request.source);
        if (file.contents->kind == FileKind::Image) result.photo = path;
        if (file.contents->kind == FileKind::Array && !file.contents->alternatives.empty() &&
            !request.settled) {
            std::vector<Reading> readings = file.contents->alternatives;
            readings.push_back({"A plain array", request.source.options});
            return ask("This array may hold boxes.", readings);
        }
        result.files.emplace_back(file, request.destination);
    }

    /// The file that it replaces, or the photo's name, may already hold the answer.
    void resolve(const AmbiguousFile& ambiguity) {
        const Source* former = formerSource();
        if (former && former->file != request.source.file && tryToAdd(inheriting(request.source, *former)))
            return;
        Source ofPhoto = request.source;
        const bool namesImages =
            !ambiguity.readings.empty() && ambiguity.readings.front().options.contains("image");
        if (namesImages && !result.photo.empty() &&
            ofPhoto.options.emplace("image", result.photo.filename().string()).second && tryToAdd(ofPhoto))
            return;
        // Results that come with their truth are scored on every image, so any will do to start on.
        const bool onlyLacksImage = namesImages && ambiguity.readings.front().options.size() == 1;
        if (onlyLacksImage && result.dataset &&
            tryToAdd({request.source.file, ambiguity.readings.front().options}))
            return;
        ask(qt(ambiguity.what()), ambiguity.readings);
    }

    /// Returns the source of the input being replaced, unless the reading is settled and has nothing to learn
    /// from it.
    const Source* formerSource() const {
        const Input* input =
            request.settled ? nullptr : result.experiment.findInput(request.destination.input);
        return input ? &input->source : nullptr;
    }

    DroppedFile load(const Source& source) const {
        return {source, cache.load(source.file, source.options, control).file};
    }

    bool tryToAdd(const Source& source) {
        try {
            result.files.emplace_back(load(source), request.destination);
            return true;
        } catch (const Error&) {
            return false;
        }
    }

    void ask(const QString& reason, const std::vector<Reading>& readings) {
        result.questions.push_back({request.source, reason, readings, request.destination});
    }

    ImportResult& result;
    const FileRequest& request;
    FileCache& cache;
    const JobControl& control;
};

} // namespace

void ImportResult::read(const FileRequest& request, FileCache& cache, const JobControl& control) {
    FileReader file{*this, request, cache, control};
    try {
        if (request.unreadable) {
            files.emplace_back(DroppedFile{request.source, nullptr}, request.destination);
        } else if (request.destination == Destination::ownResult()) {
            file.takeAsResult();
        } else if (isExperimentFile(request.source.file)) {
            opened.emplace(loadExperiment(request.source.file), request.source.file);
        } else {
            file.takeAsInput();
        }
    } catch (const AmbiguousFile& ambiguity) {
        file.resolve(ambiguity);
    } catch (const Error& error) {
        errors << qt(error.what());
    }
}

} // namespace loupe
