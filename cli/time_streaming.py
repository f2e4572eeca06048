"""Times `moe route` on a large file with a 256 MB heap, beside a plain read of the same file.

It needs Linux, free space for the file, and as much free memory for the cached runs.
"""

import argparse
import json
import os
import random
import statistics
import struct
import subprocess
import tempfile
import time
from array import array
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CONFIG = ROOT / "golden/cases/deepseek_v3/config.json"
EXPERTS = 256
BLOCK_TOKENS = 8191
READ_BYTES = 1 << 19


def write_logits(path: Path, gigabytes: float) -> int:
    """DeepSeek-V3's shape in float32: one block of random tokens, repeated."""
    generator = random.Random(1)
    bias = array("f", (generator.gauss(0, 0.05) for _ in range(EXPERTS))).tobytes()
    block = array("f", (generator.gauss(0, 1) for _ in range(BLOCK_TOKENS * EXPERTS))).tobytes()
    blocks = round(gigabytes * 1e9 / len(block))
    tokens = blocks * BLOCK_TOKENS
    end = len(bias) + blocks * len(block)
    tensors = {
        "bias": {"dtype": "F32", "shape": [EXPERTS], "data_offsets": [0, len(bias)]},
        "logits": {"dtype": "F32", "shape": [tokens, EXPERTS], "data_offsets": [len(bias), end]},
    }
    header = json.dumps(tensors).encode()
    header += b" " * (-len(header) % 8)
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(header)) + header + bias)
        for _ in range(blocks):
            file.write(block)
        file.flush()
        os.fsync(file.fileno())
    return tokens


def read(path: Path) -> None:
    buffer = bytearray(READ_BYTES)
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass


def evict(path: Path) -> None:
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def route(path: Path, tokens: int, *flags: str) -> None:
    command = [str(ROOT / "moe"), "route", str(path), "--config", str(CONFIG), "--json", *flags]
    printed = subprocess.check_output(command, env={**os.environ, "MOE_JAVA_OPTS": "-Xmx256m"})
    layer = json.loads(printed)["layers"][0]
    if layer["tokens"] != tokens or sum(layer["load"]) != 8 * tokens:
        raise SystemExit("moe did not route every token")


def compare(path: Path, jobs: dict[str, Callable[[], None]], cached: bool, rounds: int) -> None:
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            (read if cached else evict)(path)
            path.with_name("out.safetensors").unlink(missing_ok=True)
            start = time.perf_counter()
            job()
            seconds[name].append(time.perf_counter() - start)
    print("In the page cache" if cached else "Evicted from the page cache")
    for name, times in seconds.items():
        median = statistics.median(times)
        ratio = median / statistics.median(seconds["read"])
        print(f"  {name:16}{median:6.2f} s ({min(times):.2f} to {max(times):.2f})  {ratio:.2f} x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=6)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--folder", help="where the file goes (default: the temporary folder)")
    options = parser.parse_args()
    subprocess.run([ROOT / "moe", "--version"], check=True)  # builds it, if need be
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        path = Path(folder, "logits.safetensors")
        tokens = write_logits(path, options.gigabytes)
        print(f"{path.stat().st_size / 1e9:.2f} GB, {tokens:,} tokens; medians of {options.rounds}")
        jobs: dict[str, Callable[[], None]] = {
            "read": lambda: read(path),
            "route --load": lambda: route(path, tokens, "--load", f"{folder}/load.csv"),
            "route -o": lambda: route(path, tokens, "-o", f"{folder}/out.safetensors"),
        }
        for cached in [True, False]:
            compare(path, jobs, cached, options.rounds)


if __name__ == "__main__":
    main()
