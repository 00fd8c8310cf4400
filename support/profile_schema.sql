-- The tables of profile.sqlite. docs/profile.md explains them.
PRAGMA application_id = 1953657710;
PRAGMA user_version = 1;

CREATE TABLE run (
    tool_version TEXT NOT NULL,
    mode TEXT NOT NULL,                 -- trace or profile
    apis TEXT NOT NULL,                 -- what was recorded, as -t lists it
    start_unix_ns INTEGER NOT NULL,
    duration_ns INTEGER NOT NULL,
    events INTEGER NOT NULL             -- records in the OTF2 trace
);

CREATE TABLE notes (                    -- what the result lacks, and why
    text TEXT NOT NULL
);

CREATE TABLE nodes (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    clock TEXT NOT NULL,                -- counter or monotonic
    clock_offset_ns INTEGER NOT NULL,   -- added to the node's wall clock at the start of the run
    clock_drift_ppb INTEGER NOT NULL,
    clock_uncertainty_ns INTEGER        -- NULL if no communication bounds it
);

CREATE TABLE processes (
    id INTEGER PRIMARY KEY,
    rank INTEGER,                       -- in the trace, job after job; NULL without MPI
    job INTEGER,
    job_rank INTEGER,                   -- in its job's MPI_COMM_WORLD
    node INTEGER NOT NULL REFERENCES nodes,
    pid INTEGER NOT NULL,
    parent_pid INTEGER NOT NULL,
    program TEXT NOT NULL,              -- base name of the last program that it executed
    command TEXT NOT NULL,              -- quoted as for a shell
    start_ns INTEGER NOT NULL,          -- since the start of the run
    end_ns INTEGER NOT NULL,
    ending TEXT NOT NULL,               -- exit, signal, abort, running or unknown
    exit_status INTEGER,
    signal INTEGER,
    ending_thread INTEGER REFERENCES threads,
    finalized INTEGER,                  -- 1: it called MPI_Finalize; NULL without MPI
    allocations INTEGER,                -- this and the rest: NULL unless malloc was recorded
    allocated_bytes INTEGER,
    peak_heap_bytes INTEGER,
    unfreed_blocks INTEGER,
    unfreed_bytes INTEGER
);

CREATE TABLE threads (
    id INTEGER PRIMARY KEY,
    process INTEGER NOT NULL REFERENCES processes,
    tid INTEGER NOT NULL,
    kind TEXT NOT NULL,                 -- main, created, orphan, library, handlers or gpu (no thread)
    name TEXT NOT NULL,
    location INTEGER,                   -- in the OTF2 trace; NULL if it has no events
    start_ns INTEGER NOT NULL,
    end_ns INTEGER NOT NULL
);

CREATE TABLE functions (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    api TEXT NOT NULL,                  -- as -t names it
    role TEXT NOT NULL
);

CREATE TABLE sites (                    -- a function, and one place that calls it
    id INTEGER PRIMARY KEY,
    function INTEGER NOT NULL REFERENCES functions,
    module TEXT NOT NULL,
    address INTEGER NOT NULL,           -- the return address, as the module's own file has it
    caller TEXT,
    source_file TEXT,
    source_line INTEGER
);

CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL
);

CREATE TABLE totals (
    thread INTEGER NOT NULL REFERENCES threads,
    site INTEGER NOT NULL REFERENCES sites,
    file INTEGER REFERENCES files,
    nested INTEGER NOT NULL,            -- 1: allocation or file I/O that another recorded call did
    calls INTEGER NOT NULL,
    timed_calls INTEGER NOT NULL,       -- if fewer than calls, total_ns is an estimate
    total_ns INTEGER NOT NULL,
    min_ns INTEGER NOT NULL,
    max_ns INTEGER NOT NULL,
    bytes_out INTEGER NOT NULL,         -- sent, put, written or allocated
    bytes_in INTEGER NOT NULL,          -- received, got, read or freed
    waits INTEGER NOT NULL,             -- calls that found their lock taken
    wait_ns INTEGER NOT NULL,
    events INTEGER                      -- calls that a full trace shows: no window, no filter
);

CREATE TABLE unfreed (                  -- blocks still allocated when the process ended
    process INTEGER NOT NULL REFERENCES processes,
    site INTEGER NOT NULL REFERENCES sites,
    blocks INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    estimated INTEGER NOT NULL          -- 1: scaled up from a sample of the site's small blocks
);

CREATE TABLE open_calls (               -- the innermost call that a thread was in at the end
    thread INTEGER PRIMARY KEY REFERENCES threads,
    site INTEGER NOT NULL REFERENCES sites,
    start_ns INTEGER NOT NULL,
    polling INTEGER NOT NULL,           -- 1: a run of empty polls, not one call
    more_awaited INTEGER NOT NULL       -- beyond the 16 that are listed
);

CREATE TABLE communicators (            -- those that an open call waits on
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    ranks TEXT NOT NULL                 -- as in 0-3,7
);

CREATE TABLE awaited (                  -- what an open MPI call waits for
    thread INTEGER NOT NULL REFERENCES open_calls,
    kind TEXT NOT NULL,                 -- receive, send, collective or window
    communicator INTEGER REFERENCES communicators,
    peer INTEGER,                       -- a rank in the trace; NULL for any
    tag INTEGER
);

CREATE TABLE samplers (                 -- how a thread was sampled
    thread INTEGER PRIMARY KEY REFERENCES threads,
    timer TEXT NOT NULL,                -- posix or perf
    period_ns INTEGER NOT NULL          -- of CPU time, as the machine delivered it
);

CREATE TABLE routines (                 -- the functions of the program and its libraries
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    mangled_name TEXT NOT NULL,
    module TEXT NOT NULL,
    source_file TEXT,                   -- where it is declared
    source_line INTEGER
);

CREATE TABLE paths (                    -- a tree of call paths; a parent has the lower id
    id INTEGER PRIMARY KEY,
    parent INTEGER REFERENCES paths,
    routine INTEGER REFERENCES routines,
    function INTEGER REFERENCES functions,  -- in place of a routine: a traced call
    source_file TEXT,                   -- where the routine was executing
    source_line INTEGER,
    inlined INTEGER NOT NULL
);

CREATE TABLE path_totals (
    thread INTEGER NOT NULL REFERENCES threads,
    path INTEGER NOT NULL REFERENCES paths,
    samples INTEGER NOT NULL,           -- whose stack ended here
    cpu_ns INTEGER NOT NULL,            -- that they stand for
    calls INTEGER NOT NULL,             -- this and the rest: of a traced call, as in totals
    total_ns INTEGER NOT NULL,          -- includes the samples and calls on the paths below
    estimated_ns INTEGER NOT NULL,      -- the part of that which is scaled up from a few calls
    bytes_out INTEGER NOT NULL,
    bytes_in INTEGER NOT NULL
);

CREATE TABLE gpus (
    id INTEGER PRIMARY KEY,
    host TEXT NOT NULL,
    number INTEGER NOT NULL,            -- among the host's that are listed here, by PCI address
    uuid TEXT,
    pci_address TEXT,
    model TEXT
);

CREATE TABLE gpu_totals (               -- what ran on the GPUs, and NVTX's ranges and marks
    process INTEGER NOT NULL REFERENCES processes,
    gpu INTEGER REFERENCES gpus,        -- NULL for NVTX
    kind TEXT NOT NULL,                 -- kernel, communication (a kernel of NCCL's), copy, memset,
                                        -- push_pop, start_end or mark
    name TEXT NOT NULL,
    count INTEGER NOT NULL,
    total_ns INTEGER NOT NULL,
    min_ns INTEGER NOT NULL,
    max_ns INTEGER NOT NULL,
    bytes INTEGER NOT NULL
);

CREATE TABLE gpu_memory (               -- only with events
    process INTEGER NOT NULL REFERENCES processes,
    gpu INTEGER NOT NULL REFERENCES gpus,
    peak_bytes INTEGER NOT NULL
);
