/* Regions, counters and pauses for trace-run, in C and C++.
 *
 *     trace_run_begin("assembly");
 *     ...
 *     trace_run_end("assembly");
 *
 * There is nothing to link. In a program that is not being traced, these functions do nothing.
 * Names that end in an underscore are not for programs. */
#ifndef TRACE_RUN_H
#define TRACE_RUN_H

#include <errno.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TRACE_RUN_QUESTION_ 0x74726331
#define TRACE_RUN_INLINE_ \
    static __inline__ __attribute__((always_inline, no_instrument_function, unused))

struct trace_run_api_ {
    void (*begin)(const char* name, size_t size);
    void (*end)(const char* name, size_t size);
    void (*counter)(const char* name, size_t size, double value);
    void (*pause)(void);
    void (*resume)(void);
    void (*begin_through)(void (*binding)(void), const char* name, size_t size);
    void (*begin_in_script)(const char* name, size_t size);
};

/* The tracer answers this question to confstr with its functions; libc does not know it. */
extern size_t trace_run_ask_(int question, void* answer, size_t room) __asm__("confstr");

/* Null if the program is not being traced. */
TRACE_RUN_INLINE_ const struct trace_run_api_* trace_run_find_(void) {
    static struct trace_run_api_ api;
    static int state; /* 1: traced; -1: not */
    int known = __atomic_load_n(&state, __ATOMIC_ACQUIRE);
#ifdef __linux__
    if (known == 0) {
        const int saved_errno = errno;
        known = trace_run_ask_(TRACE_RUN_QUESTION_, &api, sizeof api) >= sizeof api ? 1 : -1;
        errno = saved_errno;
        __atomic_store_n(&state, known, __ATOMIC_RELEASE);
    }
#endif
    return known > 0 ? &api : NULL;
}

/* Begins a region on this thread. The name is copied. */
TRACE_RUN_INLINE_ void trace_run_begin(const char* name) {
    const struct trace_run_api_* api = trace_run_find_();
    if (api && name) api->begin(name, __builtin_strlen(name));
    __asm__ __volatile__(""); /* no tail call, which would lose the place of this one */
}

/* Ends this thread's innermost region of that name, or of any if the name is null. */
TRACE_RUN_INLINE_ void trace_run_end(const char* name) {
    const struct trace_run_api_* api = trace_run_find_();
    const char* text = name ? name : "";
    if (api) api->end(name, __builtin_strlen(text));
}

/* Gives this thread's counter a value, which it keeps until the next. */
TRACE_RUN_INLINE_ void trace_run_counter(const char* name, double value) {
    const struct trace_run_api_* api = trace_run_find_();
    if (api && name) api->counter(name, __builtin_strlen(name), value);
}

/* These two hold for all threads of the process, and do not nest. */
TRACE_RUN_INLINE_ void trace_run_pause(void) {
    const struct trace_run_api_* api = trace_run_find_();
    if (api) api->pause();
}

TRACE_RUN_INLINE_ void trace_run_resume(void) {
    const struct trace_run_api_* api = trace_run_find_();
    if (api) api->resume();
}

#ifdef __cplusplus
} /* extern "C" */

/* A region that ends with its scope. The name must last as long. */
class trace_run_region {
public:
    __attribute__((always_inline,
                   no_instrument_function)) explicit trace_run_region(const char* name)
        : name_(name) {
        trace_run_begin(name);
    }
    __attribute__((always_inline, no_instrument_function)) ~trace_run_region() {
        if (name_) trace_run_end(name_);
    }

private:
    trace_run_region(const trace_run_region&);
    trace_run_region& operator=(const trace_run_region&);

    const char* name_;
};
#endif

#endif
