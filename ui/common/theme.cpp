#include "ui/common/theme.h"

#include <atomic>
#include <utility>

namespace loupe::theme {

const Colours dark{.canvas = QRgb{0x17191d},
                   .well = QRgb{0x101114},
                   .panel = QRgb{0x1f2229},
                   .raised = QRgb{0x282c35},
                   .line = QRgb{0x363b46},
                   .selection = QRgb{0x283954},
                   .text = QRgb{0xe6e8ec},
                   .muted = QRgb{0x939aa7},
                   .accent = QRgb{0x4c8dff},
                   .link = QRgb{0x7faeff},
                   .good = kept,
                   .warning = suppressed,
                   .error = QRgb{0xff7b72}};

const Colours light{.canvas = QRgb{0xffffff},
                    .well = QRgb{0xe9ebef},
                    .panel = QRgb{0xf4f5f7},
                    .raised = QRgb{0xfdfdfe},
                    .line = QRgb{0xd0d5dd},
                    .selection = QRgb{0xdbe7fd},
                    .text = QRgb{0x1b1f27},
                    .muted = QRgb{0x5d6675},
                    .accent = QRgb{0x2f6fe0},
                    .link = QRgb{0x1a5cd0},
                    .good = QRgb{0x067a54},
                    .warning = QRgb{0xa35b00},
                    .error = QRgb{0xc62f26}};

namespace {

std::atomic<const Colours*> ofWindow = &dark;
thread_local const Colours* ofThread = nullptr;

} // namespace

const Colours& now() {
    return ofThread ? *ofThread : *ofWindow;
}

void setForWindow(const Colours& colours) {
    ofWindow = &colours;
}

Scope::Scope(const Colours& colours) : former_(std::exchange(ofThread, &colours)) {}

Scope::~Scope() {
    ofThread = former_;
}

} // namespace loupe::theme
