#include "ui/menus/backend_picker.h"

#include <QBoxLayout>
#include <QComboBox>

#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace loupe {
namespace {

constexpr int deviceRole = Qt::UserRole + 1;

} // namespace

BackendPicker::BackendPicker(Runner& runner)
    : runner_(runner), problem_(new ElidedLabel("warning")), box_(makeComboBox("backend")) {
    problem_->setObjectName("backendProblem");
    problem_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    problem_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    box_->setAccessibleName("Run on");
    box_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 0, 0);
    row->setSpacing(12);
    row->addWidget(problem_, 1);
    row->addWidget(makeLabel("Run on", "muted"));
    row->addWidget(box_);

    connect(box_, &QComboBox::activated, this, [this] {
        runner_.useBackend(box_->currentData().toString().toStdString(),
                           box_->currentData(deviceRole).toInt());
    });
    connect(&runner, &Runner::devicesFound, this, &BackendPicker::refresh);
    refresh();
}

void BackendPicker::refresh() {
    const RunSettings& settings = runner_.settings();
    const auto add = [&](const QString& title, const std::string& backend, int device, const QString& tip) {
        const int row = box_->count();
        box_->addItem(fontMetrics().elidedText(title, Qt::ElideRight, 230), qt(backend));
        box_->setItemData(row, device, deviceRole);
        box_->setItemData(row, plainTip(tip), Qt::ToolTipRole);
        if (backend == settings.backend && (backend != "opencl" || device == settings.device))
            box_->setCurrentIndex(row);
    };
    box_->clear();
    add("CPU, " + qt(counted(threadsFor(settings), "thread")), "cpu", 0, "Vectorised and threaded.");
    if (runner_.devices()) {
        const auto& [devices, problem] = *runner_.devices();
        for (int i = 0; i < std::ssize(devices); ++i) {
            add("OpenCL: " + qt(devices[i].name), "opencl", i,
                qt(devices[i].name + '\n' + devices[i].platform));
        }
        if (devices.empty()) problem_->setLine(capitalised(qt(problem)));
    }
    add("Reference", "reference", 0, "Plain loops that read like the definition. Slow.");
}

} // namespace loupe
