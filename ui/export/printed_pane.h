#pragma once

#include "ui/export/figure.h"
#include "ui/render/text_flow.h"

// These functions do what print does differently from the screen with one pane.
namespace loupe {

/// Returns false for a mask, which has keys in place of a colour bar.
bool hasPrintedBar(const Pane& pane);

/// Colours the pictures of values by one scale that covers them all, and returns them. Maps of differences
/// are shared only with one another, and only if the first view is about one.
std::vector<std::shared_ptr<const Picture>> shareScale(std::vector<Panel>& panels,
                                                       const std::stop_token& stop);

void addKeys(TextFlow& flow, const Pane& pane);

/// The part `window` of the pane fills `frame`.
void paintInPrint(QPainter& painter, const Pane& pane, const QRectF& window, const QRectF& frame,
                  const Pick& pick);
void paintInset(QPainter& painter, const Pane& pane, const QRectF& window, const QRectF& frame,
                const Pick& pick, const Inset& inset);

} // namespace loupe
