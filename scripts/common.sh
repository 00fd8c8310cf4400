# shellcheck shell=bash disable=SC2034  # the scripts that source this use the variables
# What the scripts share: installing packages, building, and counting results. Source it.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=$(realpath --canonicalize-missing --no-symlinks "${BUILD_DIR:-$checkout/build}")
passed=0 failed=0 skipped=0

# Debian's and Ubuntu's names. "a|b" is one package that releases name differently.
build_packages=(
    g++ meson ninja-build pkg-config python3 openmpi-bin libopenmpi-dev
    'libopen-trace-format2-dev|libotf2-trace-dev' libsqlite3-dev libfmt-dev nlohmann-json3-dev
    libdw-dev libunwind-dev zlib1g-dev libexpat1-dev libprotozero-dev
)
test_packages=(
    'libcatch2-dev|catch2' python3-pytest python3-pytest-xdist python3-otf2 otf2-tools mpich
    libmpich-dev gfortran python3-mpi4py python3-numpy python3-dev strace libjemalloc2
    protobuf-compiler 'libtcmalloc-minimal4t64|libtcmalloc-minimal4' hostname mount sqlite3 fio heaptrack
    libomp-dev
)

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }
die() { say "$@"; exit 1; }

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() {
    local name
    for name in ${1//|/ }; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$name" 2>/dev/null) =~ (^|$'\n')installed ]] &&
            return
    done
    return 1
}

name_in_this_release() {
    local name
    for name in ${1//|/ }; do
        [[ $(LC_ALL=C apt-cache policy "$name") =~ Candidate:\ [0-9] ]] && break
    done
    echo "$name"
}

# Prints "group path" for each of the links that make one MPI the system's default.
default_mpi() {
    update-alternatives --get-selections | awk '$1 ~ /^mpi(run|-.*)?$/ { print $1, $3 }'
}

# libunwind-dev conflicts with LLVM's libunwind-N-dev, which libc++-dev brings.
confirm_removals() {
    local removed answer
    removed=$(apt-get --simulate install --no-install-recommends "$@" |
        awk '$1 == "Remv" { printf " %s", $2 }') || true
    [[ $removed ]] || return 0
    say "these conflict with them, and apt will remove them:$removed"
    if [[ -t 0 ]]; then
        read -rp 'Go on? [y/N] ' answer
        [[ $answer == [yY]* ]] || die "nothing was changed"
    fi
}

install_missing() {
    local package missing=() names=() before group path
    if ! command -v apt-get >/dev/null; then
        say "this is not Debian or Ubuntu, so nothing is installed for you. What follows needs" \
            "your system's equivalents of: ${*%%|*}"
        return
    fi
    for package; do is_installed "$package" || missing+=("$package"); done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)) && ! command -v sudo >/dev/null; then
        die "packages are missing and there is no sudo. As root: apt-get install ${missing[*]%%|*}"
    fi

    say "installing ${missing[*]%%|*}"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    as_root "${apt[@]}" update || say "apt-get update failed; trying the package lists at hand"
    for package in "${missing[@]}"; do names+=("$(name_in_this_release "$package")"); done
    confirm_removals "${names[@]}"
    before=$(default_mpi)
    as_root "${apt[@]}" install -y --no-install-recommends "${names[@]}" ||
        die "could not install the packages. Try: apt-get install ${names[*]}"

    # A second MPI must not displace the one that the machine's users compile and run with.
    while read -r group path; do
        if [[ $group ]] && ! grep -qxF "$group $path" <<<"$(default_mpi)"; then
            as_root update-alternatives --quiet --set "$group" "$path"
        fi
    done <<<"$before"
}

# What lints and tests the page of trace-report html, as package-lock.json pins it.
install_npm_packages() {
    command -v npm >/dev/null || install_missing nodejs npm
    [[ $checkout/node_modules/.package-lock.json -nt $checkout/package-lock.json ]] ||
        (cd "$checkout" && npm ci --no-audit --no-fund --ignore-scripts --loglevel=error)
}

# Takes Meson options. Configures anew each time, to find what has been installed since. A new build
# compiles each of the programs' libraries as one file, which takes half the time.
configure() {
    local again=(-Dunity=on -Dunity_size=100) log
    [[ -f $build_dir/build.ninja ]] && again=(--reconfigure)
    log=$(meson setup "${again[@]}" "$@" "$build_dir" "$checkout" 2>&1) && return
    echo "$log" >&2
    return 1
}

# Lets Open MPI run as root, as in a container, and start more ranks than there are cores.
allow_small_machine() {
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
}

# Adds the counts in a line like "2 failed, 7 passed" to the totals. A command that failed without
# saying how often counts as one failure.
tally() {
    local status=$1 line=$2 failed_before=$failed
    [[ $line =~ ([0-9]+)\ passed ]] && passed=$((passed + BASH_REMATCH[1]))
    [[ $line =~ ([0-9]+)\ failed ]] && failed=$((failed + BASH_REMATCH[1]))
    [[ $line =~ ([0-9]+)\ error ]] && failed=$((failed + BASH_REMATCH[1]))
    [[ $line =~ ([0-9]+)\ skipped ]] && skipped=$((skipped + BASH_REMATCH[1]))
    if ((status != 0 && failed == failed_before)); then failed=$((failed + 1)); fi
}

# Runs a suite, and tallies the last line of its output that holds counts.
run_suite() {
    local log status=0
    log=$(mktemp)
    "$@" 2>&1 | tee "$log" || status=$?
    tally "$status" "$(sed -E 's/^All tests passed .* ([0-9]+) test cases?\)/\1 passed/' "$log" |
        grep -v '^assertions:' | grep -E '[0-9]+ (passed|failed|skipped|error)' | tail -n 1)"
    rm -f "$log"
}

finish() {
    echo "$passed passed, $failed failed, $skipped skipped"
    exit $((failed > 0))
}
