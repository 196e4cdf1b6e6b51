#include "ui/document/model_drop.h"

#include <algorithm>

#include "engine/graph/steps.h"
#include "engine/model/open_model.h"
#include "engine/model/recipes.h"
#include "engine/model/whole_model.h"
#include "engine/runtime/session.h"
#include "ui/common/text.h"

namespace loupe {
namespace {

/// Returns the files that the experiment has and that still load, followed by those just dropped.
std::vector<DroppedFile> filesAtHand(const ImportResult& result, FileCache& cache,
                                     const JobControl& control) {
    std::vector<DroppedFile> files;
    for (const Input& input : result.experiment.inputs) {
        try {
            if (!input.source.literal)
                files.push_back(
                    {input.source, cache.load(input.source.file, input.source.options, control).file});
        } catch (const Error&) {
            // Its own card says what is wrong with it.
        }
    }
    for (const auto& [file, destination] : result.files) {
        if (file.contents) files.push_back(file);
    }
    return files;
}

template <class Test>
const DroppedFile* newest(const std::vector<DroppedFile>& files, Test test) {
    const auto found = std::find_if(files.rbegin(), files.rend(), test);
    return found == files.rend() ? nullptr : &*found;
}

const DroppedFile* newestOfKind(const std::vector<DroppedFile>& files, FileKind kind) {
    return newest(files, [&](const DroppedFile& file) { return file.contents->kind == kind; });
}

/// An array goes to the input that it is named after, or else to the only one of its shape.
const DroppedFile* arrayFor(const DeclaredTensor& input, const ModelGraph& model,
                            const std::vector<DroppedFile>& files) {
    const auto isArray = [](const DroppedFile& file) {
        return file.contents->kind == FileKind::Array || file.contents->kind == FileKind::Boxes;
    };
    if (const auto* named = newest(files, [&](const DroppedFile& file) {
            return isArray(file) && file.source.file.stem() == plainName(input.name);
        }))
        return named;
    return newest(files, [&](const DroppedFile& file) {
        const auto takes = [&](const DeclaredTensor& each) {
            return each.shape && each.accepts(file.contents->tensor.shape());
        };
        return file.contents->kind == FileKind::Array && takes(input) &&
               std::ranges::count_if(model.inputs, takes) == 1;
    });
}

/// Returns nothing while the model still lacks a file.
std::optional<ModelRequest> requestFor(const DroppedFile& modelFile, const std::vector<DroppedFile>& files) {
    const ModelGraph& model = *modelFile.contents->model;
    ModelRequest request{modelFile.source};
    std::vector<DeclaredTensor> needed = tensorInputsOf(model);
    if (const DeclaredTensor* image = imageInputOf(model)) {
        const DroppedFile* photo = newestOfKind(files, FileKind::Image);
        photo ? void(request.photo = photo->source) : needed.push_back(*image);
    }
    for (const DeclaredTensor& input : needed) {
        const DroppedFile* array = arrayFor(input, model, files);
        if (!array) return std::nullopt;
        request.feeds.push_back({input.name, array->source});
    }
    return request;
}

} // namespace

void openDroppedModel(ImportResult& result, const Executor& executor, const JobControl& control) {
    const auto brings = [&](FileKind kind) {
        return std::ranges::any_of(result.files, [&](const auto& entry) {
            return entry.first.contents && entry.first.contents->kind == kind;
        });
    };
    const Experiment& experiment = result.experiment;
    const Input* photo = experiment.model ? experiment.findInput("photo") : nullptr;
    const bool awaitsPhoto = photo && photo->source.literal && brings(FileKind::Image);
    if (result.opened || result.files.empty()) return;
    if (!brings(FileKind::Model) && !awaitsPhoto && !experiment.steps.empty()) {
        for (auto& [file, destination] : result.files) {
            if (photo && destination.isNewInput() && file.contents->kind == FileKind::Image)
                destination = Destination::replacing(photo->name);
        }
        return;
    }

    const std::vector<DroppedFile> files = filesAtHand(result, executor.session().files(), control);
    const DroppedFile* model = newestOfKind(files, FileKind::Model);
    const std::optional<ModelRequest> request = model ? requestFor(*model, files) : std::nullopt;
    if (!request) return;
    std::vector<std::filesystem::path> used{request->model.file};
    try {
        result.replacesSteps =
            experiment.steps.empty() || awaitsPhoto ||
            std::ranges::any_of(result.files, [](const auto& entry) { return !entry.second.isNewInput(); });
        result.fromModel = openModel(executor, *request, {}, control);
        for (const Input& input : result.fromModel->inputs) used.push_back(input.source.file);
    } catch (const Error& error) {
        result.errors << fileNameOf(request->model.file) + ": " + qt(error.what());
    }
    std::erase_if(result.files,
                  [&](const auto& entry) { return std::ranges::count(used, entry.first.source.file) > 0; });
}

Experiment reopenedWithHead(const Executor& executor, const Experiment& experiment, const std::string& head,
                            const JobControl& control) {
    const Input *model = modelInputOf(experiment), *photo = experiment.findInput("photo");
    if (!model || !photo) fail("the inputs model and photo are needed for that");
    ModelRequest request{model->source, photo->source, {}, recipeIn(experiment).value_or(Settings{})};
    request.options["head"] = head;
    if (const Step* fitted = experiment.findStep("fitted"); fitted && fitted->attrs.contains("size"))
        request.options["size"] = fitted->attrs.at("size");
    for (const auto& [tensor, source] : experiment.model->inputs) {
        if (const Input* fed = experiment.findInput(source.name))
            request.feeds.push_back({tensor, fed->source});
    }
    return openModel(executor, request, {}, control);
}

} // namespace loupe
