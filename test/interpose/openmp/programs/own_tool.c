/* An OMPT tool that checks that it gets back what it puts into the runtime's words. */
#include <stdint.h>
#include <stdio.h>

typedef void (*function)(void);
enum { PARALLEL_BEGIN = 3, TASK_CREATE = 5, TASK_SCHEDULE = 6, IMPLICIT_TASK = 7, SYNC = 23 };
enum { BEGIN = 1, COMPLETE = 1, EXPLICIT = 4, INITIAL = 1, REGION_MARK = 77, TASK_MARK = 88 };

static _Atomic int regions, shares, tasks, faults;
static int (*parallel_info)(int level, uint64_t** region, int* size);

static void parallel_begin(void* task, void* frame, uint64_t* region) {
    faults += *region != 0;
    *region = REGION_MARK;
    regions++;
}

static void implicit_task(int endpoint, uint64_t* region, void* task, int size, int number,
                          int flags) {
    if (endpoint != BEGIN || (flags & INITIAL) != 0) return;
    faults += *region != REGION_MARK;
    shares++;
}

static void sync_region(int kind, int endpoint, uint64_t* region) {
    uint64_t* asked;
    int size;
    if (endpoint != BEGIN) return;
    parallel_info(0, &asked, &size);
    faults += *region != REGION_MARK || *asked != REGION_MARK;
}

static void task_create(void* parent, void* frame, uint64_t* task, int flags) {
    faults += *task != 0;
    if ((flags & EXPLICIT) != 0) *task = TASK_MARK;
}

static void task_schedule(uint64_t* prior, int status) {
    tasks += status == COMPLETE && *prior == TASK_MARK;
}

static int initialize(function (*look_up)(const char*), int device, void* data) {
    int (*set)(int, function) = (int (*)(int, function))look_up("ompt_set_callback");
    parallel_info = (int (*)(int, uint64_t**, int*))look_up("ompt_get_parallel_info");
    set(PARALLEL_BEGIN, (function)parallel_begin);
    set(IMPLICIT_TASK, (function)implicit_task);
    set(SYNC, (function)sync_region);
    set(TASK_CREATE, (function)task_create);
    set(TASK_SCHEDULE, (function)task_schedule);
    return 1;
}

static void finalize(void* data) {
    printf("tool: %d regions, %d shares, %d tasks, %d faults\n", regions, shares, tasks, faults);
}

void* ompt_start_tool(unsigned version, const char* runtime) {
    static function tool[3] = {(function)initialize, (function)finalize};
    return tool;
}
