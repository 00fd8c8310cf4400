#include "unwind/symbolizer.hpp"

#include <fmt/core.h>

#include <map>
#include <unordered_map>

#include "journal/python.hpp"
#include "journal/text.hpp"
#include "unwind/symbols/debug_files.hpp"
#include "unwind/symbols/debug_info.hpp"
#include "unwind/symbols/function_table.hpp"
#include "unwind/symbols/names.hpp"

namespace trace_run::unwind {
namespace {

bool is_vdso(const std::string& path) { return path == "[vdso]" || path == "linux-vdso.so.1"; }

class Module {
public:
    Module(const std::string& path, const std::string& build_id, const DebugFiles& debug_files)
        : name_(path.empty() ? "[unknown]" : journal::base_name(path)) {
        if (const auto python = journal::python::identity_in(build_id)) {
            const std::string name(python->name);
            python_ = {name, name, path, 0, path, python->first_line};
            return;
        }
        if (path.empty()) return;
        binary_ = is_vdso(path) ? ElfFile::vdso() : ElfFile(path);
        std::string problem = binary_.problem();
        if (binary_ && !build_id.empty() && binary_.build_id() != build_id) {
            binary_ = {};
            problem = is_vdso(path) ? "the run had another kernel" : "it was rebuilt since the run";
        }
        if (!binary_.has_debug_info()) {
            debug_ = debug_files.find(binary_, build_id.empty() ? binary_.build_id() : build_id);
        }
        if (!binary_ && !debug_) {
            warning_ = fmt::format("cannot name the functions of {}: {}; they show as {}+offset",
                                   path, problem, name_);
            return;
        }
        functions_ = std::make_unique<FunctionTable>(binary_, debug_);
        const ElfFile& described = debug_ ? debug_ : binary_;
        if (described.has_debug_info()) {
            debug_info_ = std::make_unique<DebugInfo>(described, debug_files, *functions_);
        }
        uses_fortran_ = binary_.needs_library({"libgfortran", "libifcore", "libflang", "libnvf"});
    }

    const Symbol& resolve(std::uint64_t address, std::uint64_t function_offset) {
        Symbol& symbol = symbols_[address];
        if (symbol.frames.empty()) symbol.frames = frames_at(address, function_offset);
        return symbol;
    }

    [[nodiscard]] const std::string& warning() const { return warning_; }

private:
    std::vector<Frame> frames_at(std::uint64_t address, std::uint64_t function_offset) {
        std::vector<Frame> frames;
        if (python_) {
            frames.emplace_back(*python_).line = static_cast<std::uint32_t>(address);
            return frames;
        }
        if (debug_info_) frames = debug_info_->frames_at(address);
        if (frames.empty()) frames.emplace_back();
        Frame& real = frames.back();
        if (real.function.empty() && functions_) {
            real.mangled = without_clone_suffix(functions_->name_at(address));
            real.function = demangled(real.mangled, uses_fortran_);
        }
        for (Frame& frame : frames) {
            if (!frame.function.empty()) continue;
            const std::uint64_t start = functions_ && function_offset == 0
                                            ? functions_->start_of(address)
                                            : address - function_offset;
            frame.function = frame.mangled = fmt::format("{}+{:#x}", name_, start);
        }
        return frames;
    }

    std::string name_;
    std::string warning_;
    std::optional<Frame> python_;  // if the module is a Python function
    ElfFile binary_;
    ElfFile debug_;
    std::unique_ptr<FunctionTable> functions_;
    std::unique_ptr<DebugInfo> debug_info_;
    bool uses_fortran_ = false;
    std::unordered_map<std::uint64_t, Symbol> symbols_;
};

}  // namespace

struct Symbolizer::State {
    DebugFiles debug_files;
    std::map<std::string, std::map<std::string, Module>> modules;  // By path, then build id.
};

Symbolizer::Symbolizer(bool allow_network, std::string debug_folder)
    : state_(new State{{std::move(debug_folder), allow_network}, {}}) {}
Symbolizer::Symbolizer(Symbolizer&&) noexcept = default;
Symbolizer& Symbolizer::operator=(Symbolizer&&) noexcept = default;
Symbolizer::~Symbolizer() = default;

const Symbol& Symbolizer::resolve(const std::string& module_path, const std::string& build_id,
                                  std::uint64_t address, std::uint64_t function_offset) {
    return state_->modules[module_path]
        .try_emplace(build_id, module_path, build_id, state_->debug_files)
        .first->second.resolve(address, function_offset);
}

std::vector<std::string> Symbolizer::warnings() const {
    std::vector<std::string> lines;
    for (const auto& [path, builds] : state_->modules) {
        for (const auto& [build_id, module] : builds) {
            const std::string& line = module.warning();
            if (!line.empty() && (lines.empty() || lines.back() != line)) lines.push_back(line);
        }
    }
    return lines;
}

}  // namespace trace_run::unwind
