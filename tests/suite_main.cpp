#include <cstdio>

#include "tests/suite.h"

#ifdef QT_WIDGETS_LIB
#include <QApplication>
using Application = QApplication;
#else
#include <QCoreApplication>
using Application = QCoreApplication;
#endif

int main(int count, char** arguments) {
    const auto& suites = loupe::testing::registeredSuites();
    const auto chosen = count > 1 ? suites.find(arguments[1]) : suites.end();
    if (chosen == suites.end()) {
        std::fprintf(stderr, "Usage: %s SUITE [FUNCTION...]\nThe suites are:\n", arguments[0]);
        for (const auto& [name, run] : suites) std::fprintf(stderr, "  %s\n", name.c_str());
        return 2;
    }
    // Qt Test takes every argument for a function's name, so it must not see the suite's.
    arguments[1] = arguments[0];
    --count;
    ++arguments;
    const Application application(count, arguments);
    Application::setAttribute(Qt::AA_Use96Dpi);
    return chosen->second(count, arguments);
}
