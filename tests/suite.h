#pragma once

#include <QTest>
#include <functional>
#include <map>
#include <string>

// The suites of one layer share a program, and each runs in a process of its own: `engine_tests gradient`.

namespace loupe::testing {

using SuiteMain = std::function<int(int argumentCount, char** arguments)>;

inline std::map<std::string, SuiteMain>& registeredSuites() {
    static std::map<std::string, SuiteMain> suites;
    return suites;
}

/// Names the suite after its file, so that gradient_test.cpp holds `gradient`.
template <class Suite>
bool registerSuite(std::string_view file) {
    file.remove_prefix(file.rfind('/') + 1);
    const auto run = [](int argumentCount, char** arguments) {
        Suite suite;
        return QTest::qExec(&suite, argumentCount, arguments);
    };
    return registeredSuites().emplace(file.substr(0, file.rfind("_test.cpp")), run).second;
}

} // namespace loupe::testing

#define REGISTER_SUITE(Suite) const bool registered##Suite = loupe::testing::registerSuite<Suite>(__FILE__)
