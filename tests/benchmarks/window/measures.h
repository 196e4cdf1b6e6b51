#pragma once

#include <QElapsedTimer>

#include "tests/ui/driver.h"

namespace loupe::bench {

double millisecondsOf(const QElapsedTimer& timer);
double percentile(std::vector<double> values, double share);
double residentMebibytes();
void printPeakMemory();

/// Prints the gaps that a 1 ms timer finds in the event loop during `act`.
void watchGaps(const char* scenario, const std::function<void()>& act);

/// Returns the pictures shown in a second.
double dragWithoutPause(Driver& user, const std::function<void(int move)>& edit);

/// Each edit must be one that has not been made before, or the cache would answer it.
void timeEdits(const char* scenario, Driver& user, const std::function<void(int move)>& edit);

} // namespace loupe::bench
