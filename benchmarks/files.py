"""grep and glob against ripgrep: agreement, speed on slow and on local storage, and memory.

    python -m benchmarks.files [TREE]

Needs Linux, `rg` and `cc`. Without a tree, 10,000 files of the installed packages are used.
ripgrep's time includes its start; ours is the call alone, as in a warm function.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from turnledger.files.glob import GlobRequest, glob
from turnledger.files.grep import GrepRequest, grep
from turnledger.files.guard import DENIED, Guard
from turnledger.files.text import MAX_FILE_BYTES

# None matches, so that both programs search everything.
FULL_SEARCHES = {
    "word": "session_teardown_hook",
    "either of two words": "deadlocked_|livelocked_",
    "regex": r"[a-z]+_quokka\d+",
    "regex with no fixed word": r"[gh]{7}\d{9}",
}
GREPS = ("FIXME", "^import heapq$", r"def \w+_lock\(", "[Dd]eadlock|livelock", r"\b0x[A-F]{8}\b")
GLOBS = ("**/*.md", "**/test_*.py", "*/__main__.py", "**/*.{css,ini}", "[a-c]*/**/util?.py")
# Our rules, in ripgrep's terms.
ALIKE = (
    *("--hidden", "--no-require-git", "--no-ignore-parent", "--no-ignore-global", "--sort=path"),
    *(f"--iglob=!{pattern}" for pattern in DENIED),
)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        tree = Path(sys.argv[1]) if len(sys.argv) > 1 else sample_tree(scratch / "tree")
        sizes = [path.stat().st_size for path in tree.rglob("*") if path.is_file()]
        print(f"{len(sizes):,} files, {sum(sizes) / 1e6:.0f} MB, {os.cpu_count()} cores")
        check_agreement(tree)
        for name, pattern in FULL_SEARCHES.items():
            compare(f"Local disk, {name}", tree, pattern, {}, runs=7)
        compare("1 ms per operation", tree, FULL_SEARCHES["regex"], slow_storage(scratch), runs=1)
        seconds, megabytes = ours(many_files(scratch / "many"), FULL_SEARCHES["regex"], {}, runs=1)
        print(f"100,000 files: {seconds:.2f} s, peak memory {megabytes:.0f} MB")


def sample_tree(tree: Path) -> Path:
    packages = Path(sysconfig.get_path("purelib"))
    files = sorted(
        path
        for path in packages.rglob("*")
        if path.is_file() and path.suffix not in (".pyc", ".gz")
    )
    for path in files[:10_000]:
        copy = tree / path.relative_to(packages)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    return tree


def many_files(tree: Path) -> Path:
    for number in range(100_000):
        folder = tree / str(number // 2_000) / str(number // 40)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"module_{number}.py").write_text(f"value = {number}\n" * 50)
    return tree


def slow_storage(scratch: Path) -> dict[str, str]:
    library, source = scratch / "latency.so", Path(__file__).with_name("latency.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    return {"LD_PRELOAD": str(library)}


def check_agreement(tree: Path) -> None:
    guard = Guard(tree, (), ["/konnectvol/"])
    for pattern in GLOBS:
        files = glob(guard, GlobRequest(pattern=pattern))["files"]
        theirs = ripgrep(tree, "--files", "--no-ignore", f"--glob=/{pattern}", *ALIKE)
        report_agreement(f"glob {pattern}", files, theirs)
    for pattern in GREPS:
        matches = grep(guard, GrepRequest(pattern=pattern))["matches"]
        options = ("-n", "--crlf", f"--max-filesize={MAX_FILE_BYTES}", *ALIKE)
        theirs = [":".join(line.split(":")[:2]) for line in ripgrep(tree, *options, pattern)]
        report_agreement(f"grep {pattern}", [f"{m['file']}:{m['line']}" for m in matches], theirs)


def report_agreement(name: str, found: list[str], theirs: list[str]) -> None:
    same = found == [f"/konnectvol/{entry}" for entry in theirs[:100]]
    print(f"{name}: {len(found)} results, {'the same as' if same else 'DIFFERENT from'} ripgrep's")


def compare(name: str, tree: Path, pattern: str, environment: dict[str, str], runs: int) -> None:
    seconds, _ = ours(tree, pattern, environment, runs)
    default = best(lambda: ripgrep(tree, pattern, environment=environment), runs)
    wide = best(lambda: ripgrep(tree, "-j32", pattern, environment=environment), runs)
    print(f"{name}: grep {seconds:.3f} s, ripgrep {default:.3f} s, ripgrep -j32 {wide:.3f} s")


def ripgrep(tree: Path, *arguments: str, environment: dict[str, str] | None = None) -> list[str]:
    result = subprocess.run(
        ["rg", "--no-config", *arguments],
        cwd=tree,
        env=os.environ | (environment or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
    )
    if result.returncode > 1:  # 1 means that nothing matched.
        result.check_returncode()
    return [line.decode(errors="replace") for line in result.stdout.splitlines()]


def ours(tree: Path, pattern: str, environment: dict[str, str], runs: int) -> list[float]:
    """Seconds and peak megabytes, from a process of its own."""
    command = [sys.executable, "-m", "benchmarks.files", "--time", str(tree), pattern, str(runs)]
    figures: list[float] = json.loads(
        subprocess.check_output(command, env=os.environ | environment)
    )
    return figures


def time_grep(tree: str, pattern: str, runs: str) -> None:
    def search() -> None:
        if grep(guard, request)["truncated"]:
            sys.exit("The search stopped early, so its time says nothing.")

    guard, request = Guard(Path(tree), (), ["/konnectvol/"]), GrepRequest(pattern=pattern)
    seconds = best(search, int(runs))
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    print(json.dumps([seconds, int(peak) / 1024]))


def best(work: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--time"]:
        time_grep(*sys.argv[2:])
    else:
        main()
