#include "ui/document/haul.h"

#include "engine/export/open_experiment.h"
#include "engine/graph/experiment_file.h"
#include "engine/graph/input_notes.h"
#include "ui/text.h"

namespace loupe {
namespace {

/// Options that describe a kind of file carry over to the next one, and those that name a part of it do not.
Source inheriting(Source source, const Source& former) {
    source.options = former.options;
    source.annotations = former.annotations;
    source.options.erase("image");
    source.annotations.erase(noBoxesKey);
    return source;
}

struct Fetch {
    /// The comparison reads it more forgivingly than an input is read, and says so if it cannot.
    void takeAsResult() {
        Source source = wish.source;
        try {
            load(source);
        } catch (const AmbiguousFile& ambiguity) {
            for (const Reading& reading : ambiguity.readings) {
                if (reading.options == Settings{{"format", std::string("table")}})
                    source.options = reading.options;
            }
            if (source.options.empty() && !wish.settled) return ask(qt(ambiguity.what()), ambiguity.readings);
        } catch (const Error&) {
        }
        haul.ownResult = source;
    }

    void takeAsInput() {
        const std::filesystem::path& path = wish.source.file;
        // A file that has only moved is read as before.
        if (const Source* former = formerSource(); former && former->file.filename() == path.filename() &&
                                                   tryToAdd({path, former->options, {}, former->annotations}))
            return;
        const DroppedFile file = load(wish.source);
        if (file.contents->kind == FileKind::Image) haul.photo = path;
        if (file.contents->kind == FileKind::Array && !file.contents->alternatives.empty() && !wish.settled) {
            std::vector<Reading> readings = file.contents->alternatives;
            readings.push_back({"A plain array", wish.source.options});
            return ask("This array may hold boxes.", readings);
        }
        haul.files.emplace_back(file, wish.replacing);
    }

    /// The file that it replaces, or the photo's name, may already hold the answer.
    void resolve(const AmbiguousFile& ambiguity) {
        const Source* former = formerSource();
        if (former && former->file != wish.source.file && tryToAdd(inheriting(wish.source, *former))) return;
        Source ofPhoto = wish.source;
        const bool namesImages =
            !ambiguity.readings.empty() && ambiguity.readings.front().options.contains("image");
        if (namesImages && !haul.photo.empty() &&
            ofPhoto.options.emplace("image", haul.photo.filename().string()).second && tryToAdd(ofPhoto))
            return;
        ask(qt(ambiguity.what()), ambiguity.readings);
    }

    /// Of the input being replaced, unless the reading is settled and has nothing to learn from that.
    const Source* formerSource() const {
        const Input* input = wish.settled ? nullptr : haul.experiment.findInput(wish.replacing);
        return input ? &input->source : nullptr;
    }

    DroppedFile load(const Source& source) const {
        return {source, cache.load(source.file, source.options, control).file};
    }

    bool tryToAdd(const Source& source) {
        try {
            haul.files.emplace_back(load(source), wish.replacing);
            return true;
        } catch (const Error&) {
            return false;
        }
    }

    void ask(const QString& reason, const std::vector<Reading>& readings) {
        haul.questions.push_back({wish.source, reason, readings, wish.replacing});
    }

    Haul& haul;
    const Wish& wish;
    FileCache& cache;
    const LoadControl& control;
};

} // namespace

void Haul::fetch(const Wish& wish, FileCache& cache, const LoadControl& control) {
    Fetch file{*this, wish, cache, control};
    try {
        if (wish.unreadable) {
            files.emplace_back(DroppedFile{wish.source, nullptr}, wish.replacing);
        } else if (wish.replacing == asOwnResult) {
            file.takeAsResult();
        } else if (isExperimentFile(wish.source.file)) {
            opened.emplace(loadExperiment(wish.source.file), wish.source.file);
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
