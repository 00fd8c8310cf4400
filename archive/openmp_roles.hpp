// What OTF2 calls OpenMP's constructs.
#pragma once

#include <otf2/OTF2_Definitions.h>

#include "journal/openmp.hpp"

namespace trace_run::archive {

constexpr OTF2_RegionRole role_of(journal::openmp::Construct kind) {
    using enum journal::openmp::Construct;
    switch (kind) {
        case parallel: return OTF2_REGION_ROLE_PARALLEL;
        case teams: return OTF2_REGION_ROLE_CODE;
        case loop:
        case taskloop: return OTF2_REGION_ROLE_LOOP;
        case sections: return OTF2_REGION_ROLE_SECTIONS;
        case single: return OTF2_REGION_ROLE_SINGLE;
        case single_body: return OTF2_REGION_ROLE_SINGLE_SBLOCK;
        case workshare: return OTF2_REGION_ROLE_WORKSHARE;
        case master: return OTF2_REGION_ROLE_MASTER;
        case task: return OTF2_REGION_ROLE_TASK;
        case task_creation: return OTF2_REGION_ROLE_TASK_CREATE;
        case critical_body: return OTF2_REGION_ROLE_CRITICAL_SBLOCK;
        case ordered_body: return OTF2_REGION_ROLE_ORDERED_SBLOCK;
        case barrier: return OTF2_REGION_ROLE_BARRIER;
        case implicit_barrier: return OTF2_REGION_ROLE_IMPLICIT_BARRIER;
        case taskwait:
        case taskgroup: return OTF2_REGION_ROLE_TASK_WAIT;
        case critical: return OTF2_REGION_ROLE_CRITICAL;
        case ordered: return OTF2_REGION_ROLE_ORDERED;
        default: return OTF2_REGION_ROLE_WRAPPER;
    }
}

}  // namespace trace_run::archive
