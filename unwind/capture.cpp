#include "unwind/capture.hpp"

#include <algorithm>
#include <utility>

#include "unwind/frames/instructions.hpp"
#include "unwind/frames/machine.hpp"
#include "unwind/frames/plain_rules.hpp"
#include "unwind/frames/rule_cache.hpp"

// Where the stack pointer was when the process began.
extern "C" void* __libc_stack_end;

// clang-format off
asm(".pushsection .text.hot.trace_run_run_on_stack, \"ax\", %progbits\n"
    ".globl trace_run_run_on_stack\n .hidden trace_run_run_on_stack\n"
    ".type trace_run_run_on_stack, %function\n .p2align 4\n"
    "trace_run_run_on_stack:\n .cfi_startproc\n"
    TRACE_RUN_STACK_SWITCH
    ".cfi_endproc\n .size trace_run_run_on_stack, . - trace_run_run_on_stack\n"
    ".popsection\n");
// clang-format on

namespace trace_run::unwind {
namespace {

using Kind = Rule::Kind;

constinit RuleCache cache;
constinit PlainRules plain_rules;

// A return address may lie past the end of its function, so the rule is that of the call before it.
Row work_out_row(std::uintptr_t pc, bool is_return_address, Memory& memory) {
    const std::uintptr_t address = is_return_address ? pc - 1 : pc;
    const LoadedModule module = find_module(address, memory);
    // Code that is running is mapped, but a wrong return address may point into a module that is
    // being unloaded.
    if (is_return_address && module.unwind_index != 0 &&
        !memory.is_readable(module.unwind_index, 1)) {
        return {};
    }
    const std::optional<FunctionEntry> function = find_function(module, address);
    const Row row = function ? row_at(*function, address)
                             : Row{{.kind = module ? Kind::no_rule : Kind::no_module}};
    std::uint64_t code = 0;
    if ((!function || function->is_signal_frame) && memory.read(pc, code) &&
        code == machine::sigreturn_code) {
        return {{.kind = Kind::signal_return}};
    }
    // No call returns to the start of a function: makecontext has planted this address.
    if (is_return_address && !function && find_function(module, pc)) return {{.kind = Kind::root}};
    return row;
}

// A signal can land on any instruction, but a rule seldom changes within a function's body. So one
// entry serves a whole block of code where it can.
constexpr std::uintptr_t block_size = 128;
constexpr std::uintptr_t block_mark = std::uintptr_t{1} << 63;

// The three kinds of entry have keys that differ in the high bits.
[[gnu::noinline]] void find_rule_slowly(std::uintptr_t pc, bool is_return_address, Memory& memory,
                                        Rule& rule) {
    const std::uintptr_t block = pc & ~(block_size - 1);
    const std::uint64_t block_key = cache.key_of(block ^ block_mark);
    const std::uint64_t key = cache.key_of(is_return_address ? ~pc : pc);
    if (!is_return_address && cache.find(key, rule)) return;
    const Row row = work_out_row(pc, is_return_address, memory);
    rule = row.rule;
    if (rule.kind == Kind::no_module) return;
    const bool fills_block =
        !is_return_address && row.start <= block && block + block_size <= row.end;
    cache.insert(fills_block ? block_key : key, rule, is_return_address);
}

[[gnu::always_inline]] inline void find_rule(std::uintptr_t pc, bool is_return_address,
                                             Memory& memory, Rule& rule) {
    const std::uintptr_t likely = is_return_address ? ~pc : (pc & ~(block_size - 1)) ^ block_mark;
    if (!cache.find(cache.key_of(likely), rule))
        find_rule_slowly(pc, is_return_address, memory, rule);
}

class Walker {
public:
    explicit Walker(const machine::Registers& registers, const ucontext_t* context = nullptr)
        : registers_(registers), context_(context) {}

    [[gnu::hot]] Capture walk(std::span<StackFrame> out, bool skip_first) {
        std::size_t depth = 0;
        // Addresses in no module count only if the walk gets through them: they may be garbage.
        std::size_t certain_depth = 0;
        Rule rule;
        for (int signals = 0; signals < most_nested_signals;) {
            const bool is_interrupted = context_ != nullptr;
            if (!is_interrupted && !skip_first) {
                const std::size_t before = std::exchange(depth, walk_plain_frames(out, depth));
                if (depth != before) certain_depth = depth;
            }
            const std::uint64_t key = cache.key_of(~registers_.pc);
            find_rule(registers_.pc, !is_interrupted, memory_, rule);
            if (const auto plain =
                    is_interrupted || skip_first ? std::nullopt : PlainRule::of(rule)) {
                plain_rules.insert(key, *plain);
            }
            if (rule.kind == Kind::signal_return) {
                ++signals;
                if (!leave_signal_frame()) break;
                continue;
            }
            if (depth == out.size()) break;
            if (!skip_first)
                out[depth++] = {registers_.pc + (is_interrupted ? 1 : 0), registers_.stack};
            skip_first = false;
            if (rule.kind != Kind::no_module || is_interrupted) certain_depth = depth;
            if (rule.kind == Kind::root || (rule.kind == Kind::no_rule && is_in_loaders_start()))
                return {depth, true};
            if (!(rule.kind == Kind::frame ? follow(rule) : guess())) break;
            context_ = nullptr;
        }
        return {certain_depth, false};
    }

private:
    static constexpr int most_nested_signals = 64;

    // The code that runs the libraries' constructors has no table, and no frame on the stack.
    [[nodiscard]] bool is_in_loaders_start() const {
        constexpr std::uintptr_t alignment = 16;
        return reinterpret_cast<std::uintptr_t>(__libc_stack_end) - registers_.stack < alignment;
    }

    // Stops at the first frame that needs more care, or lies outside the thread's own stack.
    std::size_t walk_plain_frames(std::span<StackFrame> out, std::size_t depth) {
        machine::Registers now = registers_;
        const std::uint64_t generation = cache.key_of(0);
        for (PlainRule rule{};
             depth < out.size() && plain_rules.find(~now.pc ^ generation, rule);) {
            const std::uintptr_t cfa =
                (rule.is_from_frame_pointer ? now.frame : now.stack) + rule.cfa_offset;
            const std::size_t saved =
                PlainRule::word *
                std::max({rule.return_address, rule.frame_pointer, rule.base_pointer});
            if (cfa <= now.stack || !memory_.is_known_stack(cfa - saved, saved)) break;
            const auto restored = [&](std::uint8_t slot, std::uintptr_t value) {
                if (slot != 0)
                    __builtin_memcpy(&value,
                                     reinterpret_cast<const void*>(cfa - slot * PlainRule::word),
                                     sizeof value);
                return value;
            };
            const std::uintptr_t pc = machine::without_signature(restored(rule.return_address, 0));
            if (pc == 0) break;
            out[depth++] = {now.pc, now.stack};
            now = {pc, cfa, restored(rule.frame_pointer, now.frame),
                   restored(rule.base_pointer, now.base)};
        }
        registers_ = now;
        return depth;
    }

    bool source_value(std::uint8_t source, std::uintptr_t& value) const {
        if (source == machine::stack_register) {
            value = registers_.stack;
        } else if (source == machine::frame_register) {
            value = registers_.frame;
        } else if (source == machine::base_register) {
            value = registers_.base;
        } else if (context_ != nullptr && source < machine::register_count) {
            value = machine::saved_register(*context_, source);
        } else {
            return false;
        }
        return true;
    }

    // 0 if the value is lost, which matters only if a later frame needs it.
    [[gnu::always_inline]] std::uintptr_t evaluate(const Rule& rule, Rule::Value which,
                                                   std::uintptr_t cfa) {
        std::uintptr_t value = cfa;
        if (rule.sources[which] != Rule::from_cfa && !source_value(rule.sources[which], value))
            return 0;
        value += rule.offsets[which];
        return !rule.is_loaded(which) || memory_.read(value, value) ? value : 0;
    }

    [[gnu::always_inline]] bool follow(const Rule& rule) {
        const std::uintptr_t cfa = evaluate(rule, Rule::cfa, 0) + rule.added_to_cfa;
        const machine::Registers caller{
            machine::without_signature(evaluate(rule, Rule::return_address, cfa)), cfa,
            evaluate(rule, Rule::frame_pointer, cfa), evaluate(rule, Rule::base_pointer, cfa)};
        if (caller.pc == 0 || (caller.pc == registers_.pc && cfa == registers_.stack)) return false;
        registers_ = caller;
        return true;
    }

    bool leave_signal_frame() {
        const std::uintptr_t address = registers_.stack + machine::signal_context_offset;
        constexpr std::size_t used = offsetof(ucontext_t, uc_mcontext) +
                                     (machine::register_count + 1) * sizeof(std::uintptr_t);
        if (address % alignof(std::uintptr_t) != 0 || !memory_.is_readable(address, used))
            return false;
        context_ = reinterpret_cast<const ucontext_t*>(address);
        registers_ = machine::saved_registers(*context_);
        return true;
    }

    // For code without a table: stubs, hand-written assembly, and code made at run time.
    bool guess() { return (context_ != nullptr && guess_no_frame()) || guess_frame_pointer(); }

    bool guess_no_frame() {
        machine::Registers caller = registers_;
        if constexpr (machine::call_pushes_return_address) {
            if (!memory_.read(caller.stack, caller.pc)) return false;
            caller.stack += sizeof caller.pc;
        } else {
            caller.pc = machine::saved_register(*context_, machine::return_register);
        }
        return accept_guess(caller);
    }

    bool guess_frame_pointer() {
        machine::Registers caller = registers_;
        caller.stack = registers_.frame + 2 * sizeof caller.pc;
        return registers_.frame >= registers_.stack &&
               memory_.read(registers_.frame, caller.frame) &&
               memory_.read(registers_.frame + sizeof caller.pc, caller.pc) && accept_guess(caller);
    }

    bool accept_guess(machine::Registers caller) {
        caller.pc = machine::without_signature(caller.pc);
        std::uint64_t code = 0;
        if (!memory_.read(caller.pc - sizeof code, code) || !machine::ends_in_call(code))
            return false;
        registers_ = caller;
        return true;
    }

    Memory memory_;
    machine::Registers registers_;
    const ucontext_t* context_;  // All registers, while the frame is one that was interrupted.
};

}  // namespace

void prepare_thread(std::span<const std::byte> private_stack) {
    Memory::prepare_thread(private_stack);
}

[[gnu::hot]] Capture capture_from_signal(const ucontext_t* context, std::span<StackFrame> out) {
    return Walker(machine::saved_registers(*context), context).walk(out, false);
}

[[gnu::noinline]] Capture capture_here(std::span<StackFrame> out) {
    machine::Registers registers;
    machine::read_registers(registers);
    return Walker(registers).walk(out, true);
}

CodePlace place_of(std::uintptr_t address) {
    Memory memory;
    const LoadedModule module = find_module(address - 1, memory);
    if (!module || !memory.is_readable(address - 1, 1)) return {};
    const std::optional<FunctionEntry> function = find_function(module, address - 1);
    return {module.map, module.start, function ? function->start : 0};
}

void forget_modules() { cache.clear(); }

}  // namespace trace_run::unwind
