// Options that check their values, and complain in convscope's own words.
#pragma once

#include <algorithm>
#include <charconv>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "engine/base/errors.hpp"

namespace convscope::app {

template <class Value>
using Choices = std::vector<std::pair<std::string, Value>>;

/// For an enum whose order is that of `names`.
template <class Enum, class Value = Enum>
Choices<Value> choices_named(std::span<const std::string_view> names) {
    Choices<Value> choices;
    for (const std::string_view name : names)
        choices.emplace_back(name, static_cast<Enum>(choices.size()));
    return choices;
}

template <class Value>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, Value& value,
                        const Choices<Value>& choices, const std::string& help) {
    std::vector<std::string> words;
    words.reserve(choices.size());
    for (const auto& choice : choices) words.push_back(choice.first);
    const auto set = [=, &value](const std::string& word) {
        const auto found = std::ranges::find(words, word);
        if (found == words.end()) {
            throw InputError(
                fmt::format("{}: '{}' is not one of {}", flag, word, fmt::join(words, ", ")));
        }
        value = choices[found - words.begin()].second;
    };
    return app.add_option_function<std::string>(flag, set, help)
        ->type_name(fmt::format("{}", fmt::join(words, "|")));
}

template <class Number, class Target>
CLI::Option* add_number(CLI::App& app, const std::string& flag, Target& value, Number low,
                        Number high, const std::string& help) {
    const auto set = [=, &value](const std::string& text) {
        Number number{};
        const char* const last = text.data() + text.size();
        const auto [end, error] = std::from_chars(text.data(), last, number);
        const bool in_range = number >= low && number <= high;  // False for NaN.
        if (error != std::errc{} || end != last || !in_range) {
            throw InputError(fmt::format("{}: '{}' is not a {}number from {} to {}", flag, text,
                                         std::is_integral_v<Number> ? "whole " : "", low, high));
        }
        value = number;
    };
    return app.add_option_function<std::string>(flag, set, help)
        ->type_name(std::is_integral_v<Number> ? "N" : "X");
}

template <class Target>
CLI::Option* add_text(CLI::App& app, const std::string& flag, const std::string& kind,
                      Target& value, const std::string& help) {
    const auto set = [=, &value](const std::string& text) {
        if (text.empty() || text.starts_with("--")) throw InputError(flag + " needs " + kind);
        value = text;
    };
    return app.add_option_function<std::string>(flag, set, help)->type_name(kind);
}

/// `parse` returns an optional; `expected` finishes "'x' is not …".
template <class Target, class Parse>
CLI::Option* add_parsed(CLI::App& app, const std::string& flag, const std::string& kind,
                        Target& value, Parse parse, const std::string& expected,
                        const std::string& help) {
    const auto set = [=, &value](const std::string& text) {
        const auto parsed = parse(text);
        if (!parsed) throw InputError(fmt::format("{}: '{}' is not {}", flag, text, expected));
        value = *parsed;
    };
    return app.add_option_function<std::string>(flag, set, help)->type_name(kind);
}

}  // namespace convscope::app
