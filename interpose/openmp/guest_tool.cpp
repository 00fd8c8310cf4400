// What the program's own tool gets in place of the runtime's entry points.
#include <algorithm>
#include <string_view>

#include "interpose/openmp/guest.hpp"

namespace trace_run::openmp::guest {
namespace {

using ompt::Data;
using ompt::Event;
using ompt::Function;

constinit ompt::Lookup runtimes_lookup = nullptr;
constinit std::array<Function, ompt::event_limit> own_callbacks{};
// For the events that we do not take, but that name a region.
constinit std::array<Function, ompt::event_limit> relays{};

template <class Signature>
Signature* runtimes(const char* name) {
    return reinterpret_cast<Signature*>(runtimes_lookup(name));
}

int (*real_parallel_info)(int, Data**, int*) = nullptr;
int (*real_task_info)(int, int*, Data**, void**, Data**, int*) = nullptr;

template <Event event>
void relay_sync(int kind, int endpoint, Data* region, Data* task, const void* caller) {
    tell<event>(kind, endpoint, region_data(region), task, caller);
}

void relay_dispatch(Data* region, Data* task, int kind, Data instance) {
    tell<Event::dispatch>(region_data(region), task, kind, instance);
}

bool passes_through_us(std::size_t index) {
    return index < ompt::event_limit &&
           (own_callbacks[index] != nullptr || relays[index] != nullptr);
}

int set_callback(Event event, Function callback) {
    const auto index = static_cast<std::size_t>(event);
    if (passes_through_us(index)) {
        callbacks[index] = callback;
        if (own_callbacks[index] != nullptr || callback != nullptr)
            callback = own_callbacks[index] != nullptr ? own_callbacks[index] : relays[index];
    }
    return runtimes<int(Event, Function)>("ompt_set_callback")(event, callback);
}

int get_callback(Event event, Function* callback) {
    const auto index = static_cast<std::size_t>(event);
    if (!passes_through_us(index))
        return runtimes<int(Event, Function*)>("ompt_get_callback")(event, callback);
    if (callbacks[index] == nullptr) return 0;
    *callback = callbacks[index];
    return 1;
}

int parallel_info(int level, Data** region, int* size) {
    const int result = real_parallel_info(level, region, size);
    if (result != 0 && region != nullptr) *region = region_data(*region);
    return result;
}

int task_info(int level, int* flags, Data** task, void** frame, Data** region, int* thread) {
    const int result = real_task_info(level, flags, task, frame, region, thread);
    if (result != 0 && region != nullptr) *region = region_data(*region);
    return result;
}

Function look_up(const char* name) {
    const Function real = runtimes_lookup(name);
    const std::string_view wanted = name;
    if (real == nullptr) return nullptr;
    if (wanted == "ompt_set_callback") return reinterpret_cast<Function>(set_callback);
    if (wanted == "ompt_get_callback") return reinterpret_cast<Function>(get_callback);
    if (wanted == "ompt_get_parallel_info") return reinterpret_cast<Function>(parallel_info);
    if (wanted == "ompt_get_task_info") return reinterpret_cast<Function>(task_info);
    return real;
}

}  // namespace

bool initialize(ompt::Tool& tool, ompt::Lookup lookup, int initial_device,
                const std::array<Function, ompt::event_limit>& ours) {
    runtimes_lookup = lookup;
    own_callbacks = ours;
    const auto relay = [](Event event, auto* function) {
        relays[static_cast<std::size_t>(event)] = reinterpret_cast<Function>(function);
    };
    relay(Event::sync_region, relay_sync<Event::sync_region>);
    relay(Event::reduction, relay_sync<Event::reduction>);
    relay(Event::dispatch, relay_dispatch);
    real_parallel_info = runtimes<int(int, Data**, int*)>("ompt_get_parallel_info");
    real_task_info = runtimes<int(int, int*, Data**, void**, Data**, int*)>("ompt_get_task_info");
    is_present = tool.initialize(look_up, initial_device, &tool.data) != 0;
    if (is_present) return true;
    // A tool that declines gets none of the callbacks that it has set. This covers all there are.
    constexpr int most_events = 64;
    for (int event = 1; event < most_events; ++event) set_callback(Event{event}, nullptr);
    return false;
}

}  // namespace trace_run::openmp::guest
