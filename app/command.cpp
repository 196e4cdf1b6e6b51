#include "app/command.h"

#include "kernels/error.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>

namespace loupe {

Command::Command(const std::string& name, const std::string& summary, Words arguments)
    : app_(std::make_unique<CLI::App>(summary, name)), arguments_(std::move(arguments)) {
    app_->set_version_flag("--version", "TensorLoupe " LOUPE_VERSION);
    app_->option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    app_->get_formatter()->column_width(32);
}

Command::~Command() = default;

void Command::positional(const std::string& name, std::string& value, const std::string& help,
                         bool required) {
    app_->add_option(name, value, help)
        ->required(required)
        ->option_text(" ")
        ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
}

void Command::positionals(const std::string& name, Words& values, const std::string& help, bool required) {
    app_->add_option(name, values, help)->required(required)->option_text("...")->take_all();
}

void Command::flag(const std::string& names, bool& value, const std::string& help) {
    app_->add_flag(names, value, help);
}

void Command::option(const std::string& names, const std::string& form, std::string& value,
                     const std::string& help, bool required) {
    app_->add_option(names, value, help)->option_text(form)->required(required);
}

void Command::choice(const std::string& names, std::string& value, const Words& choices,
                     const std::string& help) {
    const auto check = [choices](const std::string& given) {
        return std::ranges::count(choices, given) > 0 ? std::string() : unknownWord("value", given, choices);
    };
    app_->add_option(names, value, fmt::format("{}. {}", listed(choices), help))
        ->option_text("NAME")
        ->check(check);
}

void Command::number(const std::string& names, int& value, int lowest, int highest, const std::string& help) {
    app_->add_option(names, value, help)->option_text("N")->check(CLI::Range(lowest, highest));
}

void Command::repeated(const std::string& names, const std::string& form, Words& values,
                       const std::string& help) {
    app_->add_option(names, values, help)->option_text(form)->allow_extra_args(false)->take_all();
}

void Command::callback(const std::string& names, const std::string& form,
                       const std::function<void(const std::string&)>& take, const std::string& help) {
    app_->add_option_function<std::string>(names, take, help)->option_text(form);
}

void Command::setFooter(const std::string& text) {
    app_->footer(text);
}

void Command::parse() {
    try {
        app_->parse(Words(arguments_.rbegin(), arguments_.rend()));
    } catch (const CLI::Success& request) {
        app_->exit(request);
        throw ExitStatus{Fine};
    } catch (const CLI::ParseError& error) {
        printMessage(fmt::format("{}\nSee '{} --help'.", error.what(), app_->get_name()));
        throw ExitStatus{Failed};
    }
}

void printText(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) < text.size() && errno != EPIPE)
        fail("cannot write to standard output: {}", std::generic_category().message(errno));
}

void printMessage(std::string_view message) {
    printAside("tensorloupe: {}\n", message);
}

} // namespace loupe
