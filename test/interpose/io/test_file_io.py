"""File I/O: exact bytes in the report and in the trace, and the records that carry them."""

import pytest

from file_bytes import below, in_trace, reported

BOTH_MODES = pytest.mark.parametrize("options", [[], ["--every-call"]],
                                     ids=["folded", "every-call"])


def sizes_on_disk(folder):
    return {str(path.relative_to(folder)): path.stat().st_size for path in folder.rglob("*.dat")}


def assert_each_was_written_and_read_once(tracer, result, count):
    expected = {name: (size, size) for name, size in sizes_on_disk(tracer.cwd).items()}
    assert len(expected) == count
    assert below(tracer.cwd, reported(tracer, result)) == expected
    assert below(tracer.cwd, in_trace(result)) == expected


def standard_bytes(tracer, result):
    """The harness gives a command nameless files as its input and output."""
    files = {path: sizes for path, sizes in reported(tracer, result).items()
             if "/#" in path or "/tmp" in path.rpartition("/")[2]}
    return tuple(map(sum, zip(*files.values())))


@pytest.mark.parametrize("flags, arguments, options", [
    (["-O0", "-fno-builtin"], [], []),
    (["-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"], ["threads"], []),
    (["-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"], [], ["--every-call"]),
], ids=["plain", "fortified-threads", "fortified-every-call"])
def test_every_form_counts_its_bytes(build, tracer, flags, arguments, options):
    result = tracer.run("-t", "io", *options, build("programs/forms.c", *flags), *arguments)
    assert_each_was_written_and_read_once(tracer, result, 16 + len(arguments))
    assert result.stdout.endswith(" to the end\nxxxxxxxxxxx")
    assert standard_bytes(tracer, result) == (0, len(result.stdout))


def test_profile_mode_has_the_same_bytes(build, tracer):
    result = tracer.run("--mode", "profile", build("programs/forms.c", "-O0", "-fno-builtin"))
    assert below(tracer.cwd, reported(tracer, result)) == {
        name: (size, size) for name, size in sizes_on_disk(tracer.cwd).items()}
    calls = result.totals()
    assert calls["fgetc"] == 7 * 700 + 1
    assert calls["fscanf"] == 701 + 2 + 700


def test_cxx_streams(build, tracer):
    numbers = "".join(f"{number}\n" for number in range(2000))
    result = tracer.run(build("programs/streams.cpp"), stdin=numbers)
    assert result.stdout == numbers
    assert_each_was_written_and_read_once(tracer, result, 2)
    assert standard_bytes(tracer, result) == (len(numbers), len(numbers))


def test_fortran_units(build, tracer):
    result = tracer.run(build("programs/units.f90"))
    assert result.stdout == "3000\n"
    assert_each_was_written_and_read_once(tracer, result, 2)


@BOTH_MODES
def test_bytes_follow_descriptors(build, tracer, options):
    result = tracer.run(*options, build("programs/descriptors.c"))
    files = reported(tracer, result)
    written = {"first.dat": 14, "second.dat": 1, "raw.dat": 16, "kept.dat": 11, "other.dat": 20,
               "folder/inner.dat": 3, 'odd \ufffd\n"name".dat': 4}
    assert sorted(sizes_on_disk(tracer.cwd).values()) == sorted(written.values())
    assert below(tracer.cwd, files) == {name: (0, size) for name, size in written.items()}
    assert files["(pipe)"] == (32, 32)
    named = {path.removeprefix(f"{tracer.cwd.resolve()}/") for path in files
             if path.startswith(f"{tracer.cwd.resolve()}/")}
    assert named == {*written, "folder", "link", "folder/gone"}
    result.check()


@pytest.mark.parametrize("ending", ["exit", "_exit", "exec", "closefrom"])
def test_the_last_bytes_reach_the_trace(build, tracer, ending):
    result = tracer.run(build("programs/last_bytes.c"), ending)
    assert sizes_on_disk(tracer.cwd) == {"last.dat": 300}
    for files in reported(tracer, result), in_trace(result):
        assert below(tracer.cwd, files) == {"last.dat": (0, 300)}
        assert files["/dev/null"] == (0, 1000)


def test_a_window_that_opens_after_the_file_is_sound(tracer):
    script = "exec 3>early; echo a >&3; sleep 1; echo late >&3; exec 4>&3 3>&-; echo copy >&4"
    result = tracer.run("--every-call", "--delay", "0.9", "sh", "-c", script)
    assert below(tracer.cwd, reported(tracer, result)) == {"early": (0, 12)}
    assert below(tracer.cwd, in_trace(result))["early"][1] >= 10


def test_records(build, tracer):
    result = tracer.run("--every-call", "-t", "io", build("programs/records.c"))
    result.check()
    events = [event for event in result.trace.events if event.record.startswith("Io")]
    first = events[0].handle.id

    def brief(event):
        values = [value.id - first if name.lower().endswith("handle") else value
                  for name, value in event.fields.items()
                  if not name.endswith("Flags") and name not in ("matchingId", "ioParadigm")]
        return event.region, event.record, *values, *event.attributes.values()

    path = str(tracer.cwd.resolve() / "file")
    assert list(map(brief, events)) == [
        ("open", "IoCreateHandle", 0, "READ_WRITE"),
        ("pwrite", "IoOperationBegin", 0, "WRITE", 30, 5),
        ("pwrite", "IoOperationComplete", 0, 30),
        ("lseek", "IoSeek", 0, -10, "FROM_END", 25),
        ("dup", "IoDuplicateHandle", 0, 1),
        ("read", "IoOperationBegin", 1, "READ", 100),
        ("read", "IoOperationComplete", 1, 10),
        ("fsync", "IoOperationBegin", 1, "FLUSH", 0),
        ("fsync", "IoOperationComplete", 1, 0),
        ("close", "IoDestroyHandle", 1),
        ("close", "IoDestroyHandle", 0),
        ("fopen", "IoCreateHandle", 2, "READ_ONLY"),
        ("fread", "IoOperationBegin", 2, "READ", 6),
        ("fread", "IoOperationComplete", 2, 6),
        ("fseek", "IoSeek", 2, 4, "FROM_CURRENT", 10),
        ("fwrite", "IoOperationBegin", 2, "WRITE", 9),
        ("fwrite", "IoOperationComplete", 2, 0),
        ("write", "IoOperationBegin", 2, "WRITE", 7),
        ("write", "IoOperationComplete", 2, 2**64 - 1),
        ("fclose", "IoDestroyHandle", 2),
        ("unlink", "IoDeleteFile", path)]
    assert [(event.handle.path, event.handle.paradigm) for event in events
            if event.record == "IoCreateHandle"] == [(path, "POSIX"), (path, "ISOC")]


def test_io_can_be_left_out(build, tracer):
    result = tracer.run("-t", "all,-io", build("programs/forms.c", "-O0", "-fno-builtin"))
    assert result.query("SELECT * FROM files") == []


def test_mpi_io_counts_once(mpi, build, tracer):
    result = tracer.run(*mpi.launch(2), build("programs/layers.c", mpi=mpi))
    expected = {"layers.dat": (2000, 6007)}
    assert below(tracer.cwd, reported(tracer, result)) == expected
    assert below(tracer.cwd, in_trace(result)) == expected
    beneath = result.query("""
        SELECT sum(bytes_out) FROM totals JOIN files ON files.id = file
        WHERE nested AND path LIKE '%/layers.dat'""")[0][0]
    assert beneath >= 4000
    assert any(event.handle.parent is not None and event.handle.path.endswith("/layers.dat")
               for event in result.trace.select("IoOperationBegin"))
