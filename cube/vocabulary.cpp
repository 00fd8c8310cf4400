#include "cube/vocabulary.hpp"

#include <array>

namespace trace_run::cube {
namespace {

using journal::Role;

struct RoleWords {
    std::string_view ours;
    std::string_view theirs;
    Role role;
};

constexpr std::array<RoleWords, 25> role_words{{
    {"point_to_point", "point2point", Role::point_to_point},
    {"barrier", "barrier", Role::barrier},
    {"one_to_all", "one2all", Role::one_to_all},
    {"all_to_one", "all2one", Role::all_to_one},
    {"all_to_all", "all2all", Role::all_to_all},
    {"other_collective", "other collective", Role::other_collective},
    {"one_sided", "rma", Role::one_sided},
    {"atomic", "atomic", Role::atomic},
    {"file_io", "file_io", Role::file_io},
    {"stream_io", "file_io", Role::stream_io},
    {"file_metadata", "file_io metadata", Role::file_metadata},
    {"stream_metadata", "file_io metadata", Role::stream_metadata},
    {"allocate", "allocate", Role::allocate},
    {"reallocate", "reallocate", Role::reallocate},
    {"deallocate", "deallocate", Role::deallocate},
    {"map", "allocate", Role::map},
    {"unmap", "deallocate", Role::unmap},
    {"thread_create", "thread create", Role::thread_create},
    {"thread_wait", "thread wait", Role::thread_wait},
    {"lock", "wrapper", Role::lock},
    {"wait", "wrapper", Role::wait},
    {"kernel", "kernel", Role::kernel},
    {"communication", "kernel", Role::kernel},
    {"copy", "data transfer", Role::gpu_copy},
    {"memset", "data transfer", Role::gpu_memset},
}};

}  // namespace

std::string_view paradigm_for(std::string_view api) {
    if (api == "malloc") return "memory";
    if (api == "osrt") return "libwrap:osrt";
    if (api == "nvtx" || api == "regions" || api.empty()) return "user";
    if (api == "functions" || api == "python-calls") return "compiler";
    return api;
}

std::string_view role_for(std::string_view role) {
    for (const RoleWords& words : role_words) {
        if (words.ours == role) return words.theirs;
    }
    return "function";
}

Role journal_role(std::string_view role) {
    for (const RoleWords& words : role_words) {
        if (words.theirs == role) return words.role;
    }
    return Role::function;
}

}  // namespace trace_run::cube
