// All that is specific to x86-64 or aarch64: the cycle counter, system calls, and jump stubs.
#pragma once

#include <sys/ucontext.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace trace_run::arch {

#if defined(__x86_64__)

// The kernel selects this clock source only if the counter is steady and equal on all cores.
inline constexpr std::string_view counter_clock_source = "tsc";

inline constexpr std::size_t max_page_size = 4096;

inline std::uint64_t read_counter() { return __builtin_ia32_rdtsc(); }

// For a signal that arrived as a system call returned.
inline long system_call_result(const ucontext_t& context) {
    return context.uc_mcontext.gregs[REG_RAX];
}

// The builtin fetches only for reading, unless the build is for one kind of processor.
inline void prefetch_for_writing(const void* address) {
    asm volatile("prefetchw %a0" : : "p"(address));
}

// Whether the call that returns here names its target, rather than going through a pointer.
inline bool called_by_name(const void* return_address) {
    const auto* next = static_cast<const unsigned char*>(return_address);
    // Within a module, a distance is under 128 MiB. The second is the form of -fno-plt.
    return (next[-5] == 0xe8 && static_cast<unsigned char>(next[-1] + 8) < 16) ||
           (next[-6] == 0xff && next[-5] == 0x15);
}

inline long system_call(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 asm("r10") = d;
    register long r8 asm("r8") = e;
    register long r9 asm("r9") = f;
    asm volatile("syscall"
                 : "+a"(number)
                 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                 : "rcx", "r11", "memory");
    return number;
}

// clang-format off
// Assembler macro `jump_stub name, table, index, resolver`: exports `name` as a jump to
// table[index], or to `resolver` while that entry is null. Arguments and return address stay as the
// caller left them.
#define TRACE_RUN_JUMP_STUB_MACRO \
    ".macro jump_stub name, table, index, resolver\n" \
    ".globl \\name\n .type \\name, @function\n .p2align 4\n" \
    "\\name:\n .cfi_startproc\n" \
    "  movq \\table + 8 * \\index(%rip), %r11\n" \
    "  testq %r11, %r11\n" \
    "  jz 1f\n" \
    "  jmp *%r11\n" \
    "1: movl $\\index, %r11d\n" \
    "  jmp \\resolver\n" \
    ".cfi_endproc\n .size \\name, . - \\name\n" \
    ".endm\n"

// Defines such a resolver: it calls `void* function(unsigned index, const void* caller)` and jumps
// to the result, with the integer arguments intact.
#define TRACE_RUN_RESOLVER(name, function) \
    ".type " name ", @function\n" \
    name ":\n .cfi_startproc\n" \
    "  .irp register, rax, rdi, rsi, rdx, rcx, r8, r9\n" \
    "  pushq %\\register\n .cfi_adjust_cfa_offset 8\n" \
    "  .endr\n" \
    "  movl %r11d, %edi\n" \
    "  movq 56(%rsp), %rsi\n" \
    "  call " function "\n" \
    "  movq %rax, %r11\n" \
    "  .irp register, r9, r8, rcx, rdx, rsi, rdi, rax\n" \
    "  popq %\\register\n .cfi_adjust_cfa_offset -8\n" \
    "  .endr\n" \
    "  jmp *%r11\n" \
    ".cfi_endproc\n"
// clang-format on

#elif defined(__aarch64__)

inline constexpr std::string_view counter_clock_source = "arch_sys_counter";

inline constexpr std::size_t max_page_size = 65536;

inline std::uint64_t read_counter() {
    std::uint64_t value = 0;
    asm volatile("mrs %0, cntvct_el0" : "=r"(value));
    return value;
}

inline long system_call_result(const ucontext_t& context) {
    return static_cast<long>(context.uc_mcontext.regs[0]);
}

inline void prefetch_for_writing(const void* address) { __builtin_prefetch(address, 1); }

inline bool called_by_name(const void* return_address) {
    constexpr std::uint32_t branch_with_link = 0b100101;
    return static_cast<const std::uint32_t*>(return_address)[-1] >> 26 == branch_with_link;
}

inline long system_call(long number, long a, long b, long c, long d, long e, long f) {
    register long x8 asm("x8") = number;
    register long x0 asm("x0") = a;
    register long x1 asm("x1") = b;
    register long x2 asm("x2") = c;
    register long x3 asm("x3") = d;
    register long x4 asm("x4") = e;
    register long x5 asm("x5") = f;
    asm volatile("svc 0"
                 : "+r"(x0)
                 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                 : "memory");
    return x0;
}

// clang-format off
#define TRACE_RUN_JUMP_STUB_MACRO \
    ".macro jump_stub name, table, index, resolver\n" \
    ".globl \\name\n .type \\name, %function\n .p2align 4\n" \
    "\\name:\n .cfi_startproc\n" \
    "  adrp x16, \\table + 8 * \\index\n" \
    "  ldr x16, [x16, :lo12:\\table + 8 * \\index]\n" \
    "  cbz x16, 1f\n" \
    "  br x16\n" \
    "1: mov w17, \\index\n" \
    "  b \\resolver\n" \
    ".cfi_endproc\n .size \\name, . - \\name\n" \
    ".endm\n"

#define TRACE_RUN_RESOLVER(name, function) \
    ".type " name ", %function\n .p2align 2\n" \
    name ":\n .cfi_startproc\n" \
    "  stp x29, x30, [sp, -80]!\n" \
    "  .cfi_def_cfa_offset 80\n .cfi_offset 29, -80\n .cfi_offset 30, -72\n" \
    "  stp x0, x1, [sp, 16]\n stp x2, x3, [sp, 32]\n" \
    "  stp x4, x5, [sp, 48]\n stp x6, x7, [sp, 64]\n" \
    "  mov w0, w17\n" \
    "  mov x1, x30\n" \
    "  bl " function "\n" \
    "  mov x16, x0\n" \
    "  ldp x0, x1, [sp, 16]\n ldp x2, x3, [sp, 32]\n" \
    "  ldp x4, x5, [sp, 48]\n ldp x6, x7, [sp, 64]\n" \
    "  ldp x29, x30, [sp], 80\n" \
    "  .cfi_def_cfa_offset 0\n .cfi_restore 29\n .cfi_restore 30\n" \
    "  br x16\n" \
    ".cfi_endproc\n"
// clang-format on

#else
#error "trace-run supports x86-64 and aarch64"
#endif

}  // namespace trace_run::arch
