#include <QComboBox>
#include <QFormLayout>

#include "engine/export/data.h"
#include "engine/op_api/op.h"
#include "ui/export/export_dialog.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

class DataDialog : public ExportDialog {
public:
    explicit DataDialog(MainWindow& window) : ExportDialog(window, "Export data") {
        const RunResult& known = window.document().runner().known();
        for (const std::string& name : experiment_.names()) {
            const Step* step = experiment_.findStep(name);
            const LoadedFile* file = known.fileOf(name);
            const bool boxes = step ? step->op == "nms" : file && file->kind == FileKind::Boxes;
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
        subject_->setCurrentText(qt(window.document().view().subject.text()));
        listKinds();
        addMainButton("Export…", [this] {
            window_.files().askWhereToSave(*this, "Export the data", subject().text(),
                                           format_->currentData().toString(),
                                           [this](const fs::path& path) { write(path); });
        });
    }

private:
    Reference subject() const { return Reference::parse(subject_->currentText().toStdString()); }

    void listKinds() {
        const Tensor* tensor = window_.document().runner().known().find(subject());
        const bool boxes = subject_->currentData().toBool();
        kind_->clear();
        if (boxes || (tensor && tensor->rank() == 2 && tensor->shape()[1] == 4)) {
            kind_->addItem("Boxes, with any fates and suppressors", "boxes");
            kind_->addItem("COCO annotations", "coco");
            kind_->addItem("YOLO labels", "yolo");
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
        startWriting(path,
                     [request, experiment = experiment_, settings = settings_](const ExportControl& control) {
                         exportData(experiment, settings, request, control);
                         return Words{};
                     });
    }

    QComboBox* subject_ = makeComboBox("dataSubject");
    QComboBox* kind_ = makeComboBox("dataKind");
    QComboBox* format_ = makeComboBox("dataFormat");
};

} // namespace

void openDataDialog(MainWindow& window) {
    (new DataDialog(window))->open();
}

} // namespace loupe
