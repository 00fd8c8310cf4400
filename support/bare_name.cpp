#include "support/bare_name.hpp"

#include <cctype>

namespace trace_run::support {
namespace {

bool is_in_word(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

// Empty unless it ends in a list of parameters, and perhaps qualifiers.
std::string_view before_parameters(std::string_view function) {
    function = function.substr(0, function.find(" [clone "));
    for (const std::string_view qualifier : {" &&", " &", " volatile", " const"}) {
        if (function.ends_with(qualifier)) function.remove_suffix(qualifier.size());
    }
    if (!function.ends_with(')')) return {};
    for (int depth = 0; !function.empty();) {
        depth += int{function.back() == ')'} - int{function.back() == '('};
        function.remove_suffix(1);
        if (depth == 0) break;
    }
    return function.ends_with(' ') ? std::string_view() : function;
}

}  // namespace

std::string bare_name(std::string_view function) {
    constexpr std::string_view keyword = "operator";
    constexpr std::string_view nameless = "(anonymous namespace)::";
    constexpr std::string_view qualifier = " const::";
    std::string name;
    int depth = 0;
    for (std::string_view rest = before_parameters(function); !rest.empty();) {
        const bool is_operator = rest.starts_with(keyword) && rest.size() > keyword.size() &&
                                 !is_in_word(rest[keyword.size()]) &&
                                 (name.empty() || !is_in_word(name.back()));
        if (depth == 0 && is_operator) {
            // An operator's own brackets are followed by those of a template, if any.
            return name.append(rest.substr(0, rest.find('<', keyword.size() + 2)));
        }
        std::size_t taken = 1;
        if (rest.starts_with(nameless)) {
            taken = nameless.size();
        } else if (rest.starts_with(qualifier)) {
            taken = qualifier.size() - 2;
        } else if (std::string_view("(<[").find(rest.front()) != std::string_view::npos) {
            ++depth;
        } else if (std::string_view(")>]").find(rest.front()) != std::string_view::npos) {
            --depth;
        } else if (depth == 0 && rest.front() == ' ') {
            name.clear();  // that was the type of the result
        } else if (depth == 0) {
            name += rest.front();
        }
        rest.remove_prefix(taken);
    }
    return name.empty() || depth != 0 ? std::string(function) : name;
}

}  // namespace trace_run::support
