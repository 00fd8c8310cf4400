// How the journal names Python code. A Python function is a module of its own, whose path is the
// source file and whose addresses are the lines. So frames and sites need no records of their own.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace trace_run::journal::python {

// No code of a process lies here.
inline constexpr std::uint64_t address_mark = std::uint64_t{1} << 63;
inline constexpr unsigned line_bits = 24;
inline constexpr std::uint32_t last_line = (1U << line_bits) - 2;

constexpr bool is_line(std::uint64_t address) { return (address & address_mark) != 0; }

constexpr std::uint64_t bias_of(std::uint32_t module) {
    return address_mark | std::uint64_t{module} << line_bits;
}

constexpr std::uint32_t module_of(std::uint64_t address) {
    return static_cast<std::uint32_t>(address >> line_bits);
}

// Plus one, like a return address.
constexpr std::uint64_t address_of(std::uint32_t module, std::uint32_t line) {
    return bias_of(module) + line + 1;
}

// In place of a build id the module has this, its first line, a space and its name.
inline constexpr std::string_view identity_mark = "Python function ";

struct Identity {
    std::uint32_t first_line;
    std::string_view name;
};

inline std::optional<Identity> identity_in(std::string_view build_id) {
    if (!build_id.starts_with(identity_mark)) return std::nullopt;
    const char* const end = build_id.data() + build_id.size();
    std::uint32_t line = 0;
    const char* space = std::from_chars(build_id.data() + identity_mark.size(), end, line).ptr;
    return space != end ? std::optional<Identity>({line, {space + 1, end}}) : std::nullopt;
}

// api/trace_run.py, which like the rest of the tracer never shows.
constexpr bool is_tracers(std::string_view path) { return path.ends_with("/trace_run.py"); }

constexpr bool is_in_package(std::string_view path) {
    return path.find("/site-packages/") != std::string_view::npos ||
           path.find("/dist-packages/") != std::string_view::npos;
}

// Whether a source file or a native module is Python's own, or of a package that only passes a
// script's wishes on. Where the script uses these says more than where they are.
constexpr bool is_library(std::string_view path) {
    constexpr std::string_view packages = "-packages/";
    if (!is_in_package(path)) {
        return path.starts_with("<frozen ") || path.starts_with("<__array_function__") ||
               path.find("/lib/python3.") != std::string_view::npos ||
               path.find("/lib64/python3.") != std::string_view::npos;
    }
    path.remove_prefix(path.rfind(packages) + packages.size());
    const std::string_view package = path.substr(0, path.find_first_of("/."));
    for (const std::string_view known :
         {"mpi4py", "numpy", "scipy", "pandas", "h5py", "netCDF4", "cupy", "cupyx", "cuda",
          "pycuda", "numba", "numba_cuda", "torch", "jax", "jaxlib"}) {
        if (package == known) return true;
    }
    return false;
}

}  // namespace trace_run::journal::python
