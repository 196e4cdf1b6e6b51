#pragma once

#include <fmt/core.h>

#include <functional>
#include <memory>
#include <optional>

#include "engine/words.h"

namespace CLI {
class App;
}

namespace loupe {

/// capture passes on any status of the program that it ran.
enum ExitStatus : int { Fine = 0, Differs = 1, Failed = 2 };

/// Declares and parses the arguments of one verb. It wraps CLI11, whose header would cost each verb's file
/// ten seconds.
class Command {
public:
    /// `arguments` are those after the verb.
    Command(const std::string& name, const std::string& summary, Words arguments);
    ~Command();

    void positional(const std::string& name, std::string& value, const std::string& help,
                    bool required = true);
    void positionals(const std::string& name, Words& values, const std::string& help, bool required = true);

    /// `names` is "--json" or "-o,--output". `form` is what the help shows for the value.
    void flag(const std::string& names, bool& value, const std::string& help);
    void option(const std::string& names, const std::string& form, std::string& value,
                const std::string& help, bool required = false);
    void choice(const std::string& names, std::string& value, const Words& choices, const std::string& help);
    void number(const std::string& names, int& value, int lowest, int highest, const std::string& help);
    void repeated(const std::string& names, const std::string& form, Words& values, const std::string& help);
    /// `take` is called with the value while the arguments are parsed.
    void callback(const std::string& names, const std::string& form,
                  const std::function<void(const std::string&)>& take, const std::string& help);

    void setFooter(const std::string& text);

    /// Fills the variables in. For --help, --version or bad usage it prints, and throws the ExitStatus.
    void parse();

private:
    std::unique_ptr<CLI::App> app_;
    Words arguments_;
};

/// Prints to standard error, after the program's name.
void printMessage(std::string_view message);

// These go on if the reader has left, as `head` does, so that files are still saved.
void printText(std::string_view text);
template <class... Values>
void printOut(fmt::format_string<Values...> format, Values&&... values) {
    printText(fmt::format(format, std::forward<Values>(values)...));
}
template <class... Values>
void printAside(fmt::format_string<Values...> format, Values&&... values) {
    std::fputs(fmt::format(format, std::forward<Values>(values)...).c_str(), stderr);
}

} // namespace loupe
