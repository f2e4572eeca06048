"""Java as a guest in a Python process."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ROUTE = "import moe_gating\nmoe_gating.run([[1.0, 2.0]], 1)\n"
NO_JAVA = {"PATH": "/nowhere", "JAVA_HOME": ""}


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=120
    )


def test_importing_starts_neither_java_nor_torch():
    code = "import moe_gating, jpype, sys\nprint(jpype.isJVMStarted(), 'torch' in sys.modules)"
    assert python(code).stdout == "False False\n"


def test_it_works_without_torch_and_the_process_exits_in_silence():
    code = """
import sys
sys.modules["torch"] = None
import moe_gating
print(moe_gating.Router([[1.0], [2.0]], k=1, threads=2)([[1.0]])[0])
"""
    done = python(code)
    assert (done.returncode, done.stdout, done.stderr) == (0, "[[1]]\n", "")


def test_the_process_exits_when_another_thread_started_java():
    code = """
import concurrent.futures, moe_gating
with concurrent.futures.ThreadPoolExecutor(4) as pool:
    print(len(list(pool.map(moe_gating.run, [[1.0, 2.0]] * 8, [1] * 8))))
"""
    assert python(code, MOE_JAVA_OPTS="-XX:+UseG1GC").stdout == "8\n"


def test_no_java_is_one_line_that_says_what_to_install():
    last_line = python(ROUTE, **NO_JAVA).stderr.splitlines()[-1]
    assert last_line.startswith("RuntimeError: moe_gating needs Java 17 or later: install it")
    command = python("from moe_gating.__main__ import main\nmain()", **NO_JAVA)
    assert command.returncode == 2
    assert len(command.stderr.splitlines()) == 1 and "needs Java 17" in command.stderr


def test_an_old_java_is_named(tmp_path):
    for file in ("bin/java", "lib/server/libjvm.so"):
        (tmp_path / file).parent.mkdir(parents=True)
        (tmp_path / file).touch(mode=0o755)
    (tmp_path / "release").write_text('JAVA_VERSION="11.0.2"\n')
    assert f"the one in {tmp_path} will not do" in python(ROUTE, JAVA_HOME=str(tmp_path)).stderr


def run_the_examples(page, folder):
    (folder / "golden").symlink_to(ROOT / "golden")
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert examples
    done = python(f"import os\nos.chdir({str(folder)!r})\n{''.join(examples)}")
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_example_in_the_readme_runs(tmp_path):
    assert run_the_examples("README.md", tmp_path) == ""


def test_the_examples_in_the_docs_run(tmp_path):
    assert run_the_examples("docs/library/python.md", tmp_path) == "[[1 3]] [[0.5 0.5]]\n"


def test_the_mismatch_in_the_docs_is_found(tmp_path):
    page = "docs/debugging/diff.md"
    run_the_examples(page, tmp_path)
    [arguments] = re.findall(r"^moe (.*)", (ROOT / page).read_text(), re.MULTILINE)
    command = [Path(sys.executable).with_name("moe"), *arguments.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    [shown] = re.findall(r"```text\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert set(shown.splitlines()) - {"..."} <= set(done.stdout.splitlines()), done


def test_the_command_is_installed():
    command = [Path(sys.executable).with_name("moe"), "backends"]
    assert "cpu" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    "busy", ["import time; time.sleep(100)", "while True: moe_gating.run([[1.0]], 1)"]
)
def test_ctrl_c_interrupts(busy):
    # A shell ignores the signal in what it runs in the background.
    listen = "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
    command = [sys.executable, "-c", f"{listen}{ROUTE}print(flush=True)\n{busy}"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]


def test_a_forked_child_gets_a_clear_error_and_can_exit():
    code = f"""{ROUTE}
import gc, os
router = moe_gating.Router([[1.0]], k=1, frozen=True)
if os.fork() == 0:
    for call in ("moe_gating.run([[1.0, 2.0]], 1)", "router([[1.0]])", "moe_gating.Gate(3, 1)"):
        try:
            eval(call)
        except RuntimeError as error:
            print(error)
    growing = [[bytearray(1 << 20), gc.collect()] for _ in range(200)]
else:
    print(os.wait()[1], moe_gating.run([[1.0, 2.0]], 1)[0])
"""
    lines = python(code).stdout.splitlines()
    assert len(lines) == 4 and all("'spawn'" in line for line in lines[:3]), lines
    assert lines[3] == "0 [[1]]"


def test_a_child_that_is_forked_before_the_first_call_has_its_own_java():
    code = f"import os, moe_gating\nos.fork() and os.wait()\n{ROUTE}print('routed')"
    assert python(code).stdout == "routed\nrouted\n"


def test_it_joins_a_jvm_that_the_program_started():
    code = f"import jpype\njpype.startJVM()\n{ROUTE}print('routed')"
    done = python(code)
    assert done.stdout == "routed\n", done.stderr
