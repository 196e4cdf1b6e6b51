#include "ui/scene/model_panes.h"

#include "engine/model/open_model.h"
#include "ui/common/text.h"
#include "ui/layers/bars_layer.h"

namespace loupe {
namespace {

constexpr std::size_t mostOutputsListed = 12;

QString declarationsText(const ModelGraph& model) {
    QStringList lines;
    for (const DeclaredTensor& input : model.inputs)
        lines << qt(fmt::format("Takes {}: {}", input.name, input.text()));
    for (std::size_t i = 0; i < std::min(mostOutputsListed, model.declaredOutputs.size()); ++i) {
        const DeclaredTensor& output = model.declaredOutputs[i];
        lines << "Gives " + qt(output.dtype ? output.name + ": " + output.text() : output.name);
    }
    if (model.outputs.size() > mostOutputsListed)
        lines << QString("and %1 more").arg(model.outputs.size() - mostOutputsListed);
    return lines.join('\n');
}

QString invitationFor(const ModelGraph& model) {
    Words wanted;
    if (imageInputOf(model)) wanted.emplace_back("a photo");
    for (const DeclaredTensor& input : tensorInputsOf(model))
        wanted.push_back(plainName(input.name) + ".npy");
    return qt(fmt::format("Now drop {} to run it.\n\n", listed(wanted, "and")));
}

} // namespace

bool listsTopClasses(const Experiment& experiment, const Reference& reference) {
    const Step* step = experiment.findStep(reference.name);
    return experiment.model && experiment.model->head == "classifier" &&
           reference == Reference{experiment.model->result} && step &&
           signatureOf(*step).hasOutput("indices");
}

std::optional<Pane> modelPane(PaneBuilder& builder, const Reference& reference) {
    const Experiment& experiment = builder.experiment;
    Pane pane{.title = qt(reference.text()), .source = reference};
    if (const LoadedFile* file = builder.result.fileOf(reference.name); file && file->model) {
        pane.subtitle = qt(file->format);
        pane.message =
            (experiment.steps.empty() ? invitationFor(*file->model) : "") + declarationsText(*file->model);
        return pane;
    }
    const Tensor* classes =
        listsTopClasses(experiment, reference) ? builder.result.find({reference.name, "indices"}) : nullptr;
    if (!classes) return std::nullopt;
    const ClassNames& names = experiment.findStep(reference.name)->classNames;
    std::vector<BarsLayer::Bar> bars;
    for (Index i = 0; i < std::min<Index>(classes->size(), 12); ++i) {
        const auto id = static_cast<Index>(classes->number(i));
        bars.push_back({qt(names.contains(id) ? names.at(id) : fmt::format("class {}", id)),
                        builder.result.find(reference)->number(i)});
    }
    pane.subtitle = "the likeliest classes";
    pane.add<BarsLayer>(std::move(bars));
    return pane;
}

} // namespace loupe
