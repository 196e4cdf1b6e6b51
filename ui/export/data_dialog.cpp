#include <QComboBox>
#include <QFormLayout>

#include "engine/export/data.h"
#include "engine/graph/steps.h"
#include "engine/op_api/op.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/export/export_dialog.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

class DataDialog : public ExportDialog {
public:
    explicit DataDialog(const ExportContext& context) : ExportDialog(context, "Export data") {
        const RunResult& known = document_.runner().known();
        for (const std::string& name : experiment_.names()) {
            const Step* step = experiment_.findStep(name);
            const LoadedFile* file = known.fileOf(name);
            const bool boxes = step ? keepsBoxes(*step) || hasRole(step, OpRole::ListsBoxes)
                                    : file && file->kind == FileKind::Boxes;
            subject_->addItem(qt(name), boxes);
            for (const std::string& output : step    ? namesOf(signatureOf(*step).extraOutputs)
                                             : boxes ? Words{"scores", "classes"}
                                                     : Words{})
                subject_->addItem(qt(name + '.' + output), output == "boxes");
        }
        QFormLayout* form = addForm(*body_);
        form->addRow("Of", subject_);
        form->addRow("As", kind_);
        form->addRow("Format", format_);
        body_->addStretch();
        connect(subject_, &QComboBox::currentIndexChanged, this, &DataDialog::listKinds);
        connect(kind_, &QComboBox::currentIndexChanged, this, &DataDialog::listFormats);
        subject_->setCurrentText(qt(document_.view().subject.text()));
        listKinds();
        addMainButton("Export…", [this] {
            files_.askWhereToSave(*this, "Export the data", subject().text(),
                                  format_->currentData().toString(),
                                  [this](const fs::path& path) { write(path); });
        });
    }

private:
    Reference subject() const { return Reference::parse(subject_->currentText().toStdString()); }

    void listKinds() {
        const auto spec = specOf(document_.runner().known(), subject());
        const bool boxes = subject_->currentData().toBool();
        kind_->clear();
        if (boxes || (spec && spec->shape.size() == 2 && spec->shape[1] == 4)) {
            kind_->addItem("Boxes, with any fates and suppressors", "boxes");
            kind_->addItem("COCO annotations", "coco");
            kind_->addItem("COCO results", "coco-results");
            kind_->addItem("YOLO labels, for training", "yolo-labels");
            kind_->addItem("YOLO predictions, with scores", "yolo");
        }
        kind_->insertItem(boxes ? kind_->count() : 0, "Tensor", "tensor");
        kind_->setCurrentIndex(0);
    }

    void listFormats() {
        static const std::map<std::string, const char*> titles{{".npy", "NumPy"},
                                                               {".csv", "CSV"},
                                                               {".json", "JSON"},
                                                               {".txt", "Text"},
                                                               {".png", "PNG of the values"},
                                                               {".tif", "TIFF of the values"}};
        format_->clear();
        if (kind_->currentIndex() < 0) return;
        for (const std::string& extension : extensionsFor(kind_->currentData().toString().toStdString())) {
            if (titles.contains(extension))
                format_->addItem(qt(fmt::format("{} ({})", titles.at(extension), extension)),
                                 qt(extension.substr(1)));
        }
    }

    void write(const fs::path& path) {
        const DataRequest request{subject(), path, kind_->currentData().toString().toStdString()};
        startWriting(path, [request, executor = document_.executor(), experiment = experiment_,
                            settings = settings_](const JobControl& control) {
            exportData(executor, experiment, settings, request, control);
            return Words{};
        });
    }

    QComboBox* subject_ = makeComboBox("dataSubject");
    QComboBox* kind_ = makeComboBox("dataKind");
    QComboBox* format_ = makeComboBox("dataFormat");
};

} // namespace

void openDataDialog(const ExportContext& context) {
    (new DataDialog(context))->open();
}

} // namespace loupe
