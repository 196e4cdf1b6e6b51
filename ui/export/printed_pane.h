#pragma once

#include "ui/export/figure.h"
#include "ui/export/text_flow.h"

// What print does differently from the screen with one pane.
namespace loupe {

/// A mask has keys instead.
bool hasPrintedBar(const Pane& pane);

/// Colours the pictures of values by one scale that covers them all, and gives them. Maps of differences are
/// shared only with one another, and only if the first view is about one.
std::vector<std::shared_ptr<const Picture>> shareScale(std::vector<Panel>& panels,
                                                       const std::stop_token& stop);

void addKeys(TextFlow& flow, const Pane& pane);

/// The part `window` of the pane fills `frame`.
void paintInPrint(QPainter& painter, const Pane& pane, const QRectF& window, const QRectF& frame,
                  const Pick& pick);
void paintInset(QPainter& painter, const Pane& pane, const QRectF& window, const QRectF& frame,
                const Pick& pick, const Inset& inset);

} // namespace loupe
