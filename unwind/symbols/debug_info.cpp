#include "unwind/symbols/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include <algorithm>
#include <utility>

#include "unwind/symbols/entries.hpp"
#include "unwind/symbols/names.hpp"

namespace trace_run::unwind {
namespace {

// The function, then each call inlined into it that covers the address.
std::vector<Dwarf_Die> inlined_calls(Dwarf_Die function, std::uint64_t address) {
    std::vector<Dwarf_Die> calls{function};
    Dwarf_Die entry;
    for (int status = dwarf_child(&function, &entry); status == 0;) {
        const int tag = dwarf_tag(&entry);
        const bool is_scope = tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
                              tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
        if (!is_scope || dwarf_haspc(&entry, address) != 1) {
            status = dwarf_siblingof(&entry, &entry);
            continue;
        }
        if (tag == DW_TAG_inlined_subroutine) calls.push_back(entry);
        status = dwarf_child(&entry, &entry);
    }
    return calls;
}

// GCC splits a function and may inline the part again, as if called from the declaration.
bool is_part_of_caller(const Frame& callee, const Frame& caller) {
    return callee.function == caller.function &&
           (caller.line == caller.declaration_line || caller.line == 0);
}

Dwarf_Line* first_row_at(Dwarf_Die& root, std::uint64_t address) {
    Dwarf_Lines* rows = nullptr;
    std::size_t count = 0;
    if (dwarf_getsrclines(&root, &rows, &count) != 0) return nullptr;
    for (std::size_t index = 0; index < count; ++index) {
        Dwarf_Line* row = dwarf_onesrcline(rows, index);
        Dwarf_Addr start = 0;
        bool is_end = false;
        bool is_statement = false;
        dwarf_lineaddr(row, &start);
        dwarf_lineendsequence(row, &is_end);
        dwarf_linebeginstatement(row, &is_statement);
        // One that is no statement may be left over from the function before.
        if (start == address && is_statement && !is_end) return row;
    }
    return nullptr;
}

}  // namespace

DebugInfo::DebugInfo(const ElfFile& file, const DebugFiles& debug_files,
                     const FunctionTable& functions)
    : functions_(functions), dwarf_(dwarf_begin_elf(file.get(), DWARF_C_READ, nullptr)) {
    if (!dwarf_) return;
    const char* name = nullptr;
    const void* id = nullptr;
    if (const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf_.get(), &name, &id); size > 0) {
        shared_file_ =
            debug_files.find_shared(file, name, std::string(static_cast<const char*>(id), size));
        if (shared_file_)
            shared_dwarf_.reset(dwarf_begin_elf(shared_file_.get(), DWARF_C_READ, nullptr));
        if (shared_dwarf_) dwarf_setalt(dwarf_.get(), shared_dwarf_.get());
    }
    // Not from .debug_aranges, which Clang does not write.
    Dwarf_CU* unit = nullptr;
    Dwarf_Die root;
    while (dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &root, nullptr) == 0) {
        if (root.addr != nullptr) add_ranges(root, unit_ranges_);
    }
    sort_ranges(unit_ranges_);
}

void DebugInfo::add_ranges(Dwarf_Die& owner, std::vector<Range>& ranges) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&owner, next, &base, &start, &end)) > 0;) {
        // Linkers put the code that they discard at 0 or 1.
        if (start > 1 && start < end) ranges.push_back({start, end, owner});
    }
}

void DebugInfo::sort_ranges(std::vector<Range>& ranges) {
    // Units that share an inline function all claim its code, which the first of them supplied.
    std::stable_sort(ranges.begin(), ranges.end(),
                     [](const Range& one, const Range& other) { return one.start < other.start; });
    std::size_t kept = 0;
    for (const Range& range : ranges) {
        if (kept == 0 || range.end > ranges[kept - 1].end) ranges[kept++] = range;
    }
    ranges.resize(kept);
}

DebugInfo::Range* DebugInfo::find_range(std::vector<Range>& ranges, std::uint64_t address) {
    const auto range = std::partition_point(ranges.begin(), ranges.end(),
                                            [&](const Range& each) { return each.end <= address; });
    return range != ranges.end() && range->start <= address ? &*range : nullptr;
}

DebugInfo::Unit& DebugInfo::unit_of(Dwarf_Die& root) {
    const auto [position, is_new] = units_.try_emplace(root.addr);
    Unit& unit = position->second;
    if (!is_new) return unit;

    Dwarf_Die split{};
    std::uint8_t type = 0;
    dwarf_cu_info(root.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
    std::vector<Dwarf_Die> parents{type == DW_UT_skeleton && split.addr != nullptr ? split : root};
    while (!parents.empty()) {
        Dwarf_Die entry = parents.back();
        parents.pop_back();
        for (int status = dwarf_child(&entry, &entry); status == 0;
             status = dwarf_siblingof(&entry, &entry)) {
            const int tag = dwarf_tag(&entry);
            if (tag == DW_TAG_subprogram) add_ranges(entry, unit.functions);
            if (is_named_scope(tag) || tag == DW_TAG_lexical_block) parents.push_back(entry);
        }
    }
    sort_ranges(unit.functions);
    for (const Range& range : unit.functions) {
        unit.instances.try_emplace(follow(range.owner, DW_AT_abstract_origin).addr, range.start);
    }
    return unit;
}

// Compilers omit the linkage name of a local function, so its symbol is taken where it has one.
// That way a function has one name, whether it is inlined or not.
Frame DebugInfo::describe(Dwarf_Die& function, const Unit& unit, std::uint64_t address) const {
    std::string_view symbol;
    if (dwarf_tag(&function) == DW_TAG_subprogram) {
        symbol = functions_.name_at(address);
    } else if (const auto instance =
                   unit.instances.find(follow(function, DW_AT_abstract_origin).addr);
               instance != unit.instances.end()) {
        symbol = functions_.name_at(instance->second);
    }
    if (symbol.empty()) symbol = text_of(function, DW_AT_linkage_name);
    if (symbol.empty()) symbol = text_of(function, DW_AT_MIPS_linkage_name);

    Frame frame;
    frame.mangled = without_clone_suffix(symbol);
    const bool is_fortran = is_in_fortran(function);
    // A Fortran name is whole without its symbol, which may be MAIN__ or lack the host procedure.
    const bool is_outlined = frame.mangled.find('.') != std::string::npos;
    if (symbol.empty() || (is_fortran && !is_outlined)) frame.function = qualified_name(function);
    if (frame.function.empty()) frame.function = demangled(frame.mangled, is_fortran);
    if (frame.mangled.empty()) frame.mangled = frame.function;
    frame.declaration_file = file_of(function, DW_AT_decl_file);
    frame.declaration_line = number_of(function, DW_AT_decl_line);
    return frame;
}

std::vector<Frame> DebugInfo::frames_at(std::uint64_t address) {
    Range* covering = find_range(unit_ranges_, address);
    if (covering == nullptr) return {};
    Dwarf_Die& root = covering->owner;
    std::string file;
    int line = 0;
    if (Dwarf_Line* row = dwarf_getsrc_die(&root, address)) {
        file = source_path(root, dwarf_linesrc(row, nullptr, nullptr));
        dwarf_lineno(row, &line);
    }

    Unit& unit = unit_of(root);
    const Range* function = find_range(unit.functions, address);
    if (function == nullptr) return {{.file = file, .line = static_cast<std::uint32_t>(line)}};

    // At the start of what GCC makes of an OpenMP construct, the first of several rows is the
    // directive's.
    if (address == function->start &&
        functions_.name_at(address).find("._omp_fn.") != std::string_view::npos) {
        if (Dwarf_Line* row = first_row_at(root, address)) {
            Dwarf_Die owner = function->owner;
            Frame frame = describe(owner, unit, address);
            dwarf_lineno(row, &line);
            frame.file = source_path(root, dwarf_linesrc(row, nullptr, nullptr));
            frame.line = static_cast<std::uint32_t>(line);
            return {frame};
        }
    }

    std::vector<Frame> frames;
    std::vector<Dwarf_Die> calls = inlined_calls(function->owner, address);
    for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
        Frame frame = describe(*call, unit, address);
        frame.file = std::exchange(file, file_of(*call, DW_AT_call_file));
        frame.line = std::exchange(line, static_cast<int>(number_of(*call, DW_AT_call_line)));
        if (frames.empty() || !is_part_of_caller(frames.back(), frame)) {
            frames.push_back(std::move(frame));
        }
    }
    return frames;
}

}  // namespace trace_run::unwind
