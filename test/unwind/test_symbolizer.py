"""The symbolizer, on every code address of small compiled programs."""

import json
import os
import random
import re
import shutil

import pytest

from harness.commands import require, run
from sampled import PROGRAMS, line_of
from unwind_drivers import driver

CHAINS = {
    "inlined.c": ["leaf", "middle", "outer"],
    "inlined.cpp": ["(anonymous namespace)::leaf", "mesh::Cell<int>::middle(int) const",
                    "mesh::outer(int)"],
    "inlined.f90": ["mesh::middle::leaf", "mesh::middle", "mesh::outer"],
}


def code_addresses(program):
    start, size = re.search(r" \.text +\w+ +(\w+) \w+ (\w+)",
                            run("readelf", "-SW", program).stdout).groups()
    return range(int(start, 16), int(start, 16) + int(size, 16))


def build_id(program):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]


def symbolize(module, addresses=None, identity="", folder="/nonexistent", *options, env=None):
    text = " ".join(f"{address:x}" for address in addresses or code_addresses(module))
    return json.loads(run(driver("symbolize"), module, identity, folder, *options,
                          stdin=text, env=env).stdout)


def real_functions(result):
    return {frames[-1]["function"] for frames in result["symbols"]}


def assert_chain(result, source):
    lines = [line_of(source, f"in {name}") for name in ("leaf", "middle", "outer")]
    frames = next(frames for frames in result["symbols"]
                  if [frame["line"] for frame in frames] == lines)
    assert [frame["function"] for frame in frames] == CHAINS[source]
    assert {frame[key] for frame in frames for key in ("file", "declaration_file")} == {
        str(PROGRAMS / source)}
    assert frames[0]["declaration_line"] == line_of(source, "declares leaf")
    assert frames[2]["declaration_line"] == line_of(source, "declares outer")
    assert result["warnings"] == []
    return frames


@pytest.fixture
def program(build):
    return build("programs/inlined.c", "-O3", "-Wl,--build-id")


@pytest.fixture
def stripped(program, tmp_path):
    run("strip", program, "-o", tmp_path / "app")
    return tmp_path / "app"


@pytest.mark.parametrize("source", CHAINS)
def test_inlined_frames_have_names_and_lines(build, source):
    result = symbolize(build(f"programs/{source}", "-O2"))
    frames = assert_chain(result, source)
    assert frames[2]["mangled"] == {"inlined.c": "outer", "inlined.cpp": "_ZN4meshL5outerEi",
                                    "inlined.f90": "__mesh_MOD_outer"}[source]
    assert result["descriptors"] == 0


@pytest.mark.parametrize("flag", ["-gdwarf-4", "-gz", "-gsplit-dwarf", "-flto", "-no-pie"])
def test_other_forms_of_debug_information(build, flag):
    assert_chain(symbolize(build("programs/inlined.c", "-O2", flag)), "inlined.c")


def test_clang(tmp_path):
    run(require("clang"), "-O2", "-g", PROGRAMS / "inlined.c", "-o", tmp_path / "app")
    assert_chain(symbolize(tmp_path / "app"), "inlined.c")


def test_fortran_without_debug_information(build):
    result = symbolize(build("programs/inlined.f90", "-O0", "-g0"))
    assert {"mesh::outer", "leaf", "standalone"} <= real_functions(result)


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_clones_and_cold_parts_take_their_functions_name(build, debug):
    program = build("programs/inlined.c", "-O3", debug)
    clones = re.findall(r"^(\w+) t outer\.", run("nm", program).stdout, re.MULTILINE)
    assert clones
    assert real_functions(symbolize(program, [int(clone, 16) for clone in clones])) == {"outer"}


def test_stripped_code_has_one_name_for_each_function(build, tmp_path):
    program = build("programs/inlined.c", "-O1", "-rdynamic")
    run("strip", program, "-o", tmp_path / "app")
    start, size = (int(word, 16) for word in
                   re.search(r"(\w+) (\w+) t outer", run("nm", "-S", program).stdout).groups())
    assert real_functions(symbolize(tmp_path / "app", range(start, start + size))) == {
        f"app+{start:#x}"}
    assert "main" in real_functions(symbolize(tmp_path / "app"))


def test_debug_file_by_build_id_even_when_the_binary_is_gone(program, stripped, tmp_path):
    identity = build_id(program)
    folder = tmp_path / ".build-id" / identity[:2]
    folder.mkdir(parents=True)
    run("objcopy", "--only-keep-debug", program, folder / f"{identity[2:]}.debug")
    for module in (stripped, tmp_path / "gone"):
        assert_chain(symbolize(module, code_addresses(program), identity, tmp_path), "inlined.c")


@pytest.mark.parametrize("style", ["sha1", "none"])
def test_debuglink_is_followed_only_to_the_same_build(build, tmp_path, style):
    program, other = (build("programs/inlined.c", level, f"-Wl,--build-id={style}")
                      for level in ("-O2", "-O1"))
    (tmp_path / ".debug").mkdir()
    debug, app = tmp_path / ".debug/app.debug", tmp_path / "app"
    run("objcopy", "--only-keep-debug", program, debug)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program, app)
    assert_chain(symbolize(app), "inlined.c")
    run("objcopy", "--only-keep-debug", other, debug)
    assert "outer" not in real_functions(symbolize(app))


@pytest.mark.parametrize("fate, reason", [
    (lambda path: None, "No such file"),
    (lambda path: shutil.copy("/bin/true", path), "rebuilt"),
    (lambda path: path.write_text("text"), "not an ELF file"),
    (os.mkfifo, "not an ELF file"),
])
def test_a_lost_module_gives_offsets_and_one_warning(program, tmp_path, fate, reason):
    fate(tmp_path / "app")
    result = symbolize(tmp_path / "app", [0x2400, 0x2401], build_id(program))
    assert real_functions(result) == {"app+0x2400", "app+0x2401"}
    [warning] = result["warnings"]
    assert reason in warning and str(tmp_path / "app") in warning


def test_vdso():
    names = real_functions(symbolize("[vdso]", range(0, 0x2000, 4)))
    assert any(name.endswith("clock_gettime") for name in names)


def test_debuginfod_is_asked_only_if_allowed(program, stripped, tmp_path):
    if "libdebuginfod.so.1" not in run("/sbin/ldconfig", "-p").stdout:
        pytest.skip("libdebuginfod is not installed")
    served = tmp_path / "server/buildid" / build_id(program)
    served.mkdir(parents=True)
    shutil.copy(program, served / "debuginfo")
    env = {"DEBUGINFOD_URLS": f"file://{tmp_path}/server",
           "DEBUGINFOD_CACHE_PATH": tmp_path / "cache"}
    assert "outer" not in real_functions(symbolize(stripped, env=env))
    assert not (tmp_path / "cache").exists()
    assert_chain(symbolize(stripped, None, "", "/nonexistent", "--network", env=env), "inlined.c")


def test_damaged_files_still_give_an_answer(program, tmp_path):
    addresses = code_addresses(program)
    for seed in range(40):
        chance = random.Random(seed)
        data = bytearray(program.read_bytes())
        for _ in range(60):
            data[chance.randrange(len(data))] = chance.randrange(256)
        (tmp_path / "app").write_bytes(data[:chance.randrange(len(data))] if seed < 5 else data)
        result = symbolize(tmp_path / "app", addresses)
        assert len(result["symbols"]) == len(addresses) and all(real_functions(result))
