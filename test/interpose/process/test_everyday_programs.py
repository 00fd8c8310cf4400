"""Shells, build tools and language runtimes do under the tracer what they do without it."""

import pytest

from harness.commands import require, run

BASH = r"""
exec 3> three; echo kept >&3; exec 3>&-
while read -r word; do echo "<$word>"; done < <(printf '%s\n' one two; cat three); wait $!
cat <<< "$(echo nested "$(echo deeper)")" | tr a-z A-Z
(exit 3); echo "subshell $?"
sleep 5 & kill $!; wait $!; echo "killed $?"
yes | head -n 1; echo "pipe ${PIPESTATUS[*]}"
trap 'echo trapped' USR1; kill -USR1 $$
coproc cat; echo echoed >&"${COPROC[1]}"; read -r word <&"${COPROC[0]}"; echo "$word"
input=${COPROC[1]} helper=$COPROC_PID; exec {input}>&-; wait $helper
env -i env; ls /proc/self/fd; echo complaint >&2; exit 7
"""
GIT = """
git init -q -b main .; seq 1000 > a; git add a; git commit -qm first
git checkout -qb side; seq 5 2000 > a; git commit -qam second; git gc -q
git clone -q --no-local . copy; git -C copy log --stat --format='%H %s'; git grep -c 7; git fsck
"""
GIT_ENVIRONMENT = {f"GIT_{role}_{field}": value for role in ("AUTHOR", "COMMITTER")
                   for field, value in [("NAME", "a"), ("EMAIL", "a@example.org"),
                                        ("DATE", "2020-01-01T00:00:00Z")]}
PYTHON = """
import asyncio, multiprocessing, os, subprocess, threading
async def later():
    child = await asyncio.create_subprocess_exec("echo", "child", stdout=subprocess.PIPE)
    return await child.stdout.read(), await child.wait()
with multiprocessing.Pool(2) as pool:
    print(pool.map(abs, range(-3, 3)))
thread = threading.Thread(target=lambda: print(asyncio.run(later())))
thread.start(); thread.join()
print(subprocess.run(["env"], env={"A": "b"}, capture_output=True), os.system("exit 2"))
print(os.open("script.py", os.O_RDONLY))
"""
JAVA = """
import java.nio.file.*;
import java.util.stream.*;
public class Main {
    public static void main(String[] words) throws Exception {
        Files.writeString(Path.of("out"), "x".repeat(5000));
        System.out.println(Files.readString(Path.of("out")).length());
        System.out.println(IntStream.range(0, 100000).parallel().asLongStream().sum());
        try { words = null; System.out.println(words.length); }
        catch (NullPointerException caught) { System.out.println("caught"); }
        System.out.println(new ProcessBuilder("sh", "-c", "exit 4").start().waitFor());
    }
}
"""
NODE = """
const fs = require("fs"), { execSync } = require("child_process");
const { Worker } = require("worker_threads");
fs.writeFileSync("out", "x".repeat(5000));
console.log(execSync("wc -c < out").toString());
fs.promises.readFile("out").then(data => {
    console.log(data.length);
    new Worker("process.exit(3)", { eval: true }).on("exit", console.log);
});
"""
BUILD = {"Makefile": "run: app; ./app\napp: main.o part.o; gcc -o $@ $^\nCC = gcc\n",
         "main.c": '#include <stdio.h>\nint part(void);\nint main(void) { printf("%d", part()); }',
         "part.c": "int part(void) { return 42; }"}
# The files that it starts with, its command, and a program that the trace must have.
CASES = {
    "bash": ({"script": BASH}, ["bash", "script"], "head"),
    "git": ({}, ["sh", "-ec", GIT], "git"),
    "make": (BUILD, ["make", "-s", "-j2"], "cc1"),
    "python3": ({"script.py": PYTHON}, ["python3", "script.py"], "env"),
    "java": ({"Main.java": JAVA}, ["java", "-XX:TieredStopAtLevel=1", "Main.java"], "sh"),
    "node": ({"script.js": NODE}, ["node", "script.js"], "wc"),
}


@pytest.mark.parametrize("program", CASES)
def test_output_is_unchanged(program, tracer):
    require(program)
    files, command, descendant = CASES[program]
    plain, traced = tracer.cwd / "plain", tracer.cwd / "traced"
    for folder in plain, traced:
        folder.mkdir()
        for name, text in files.items():
            (folder / name).write_text(text)
    options = {"env": GIT_ENVIRONMENT, "status": 7 if program == "bash" else 0}
    expected = run(*command, cwd=plain, **options)
    result = tracer.run("--quiet", *command, cwd=traced, **options)
    assert expected.stdout
    assert (result.stdout, result.stderr) == (expected.stdout, expected.stderr)
    assert (descendant,) in result.query("SELECT program FROM processes")
    result.check(partial=True)
