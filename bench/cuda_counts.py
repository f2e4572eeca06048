"""Counts what the CUDA kernel spends on a token of each benchmark router, without a GPU.

The stand-in driver counts how often a warp issues each line of the shipped PTX. ptxas compiles that
PTX for sm_90 and says which line each machine instruction came from, and the two are multiplied.
The PTX count is exact, and the machine count an estimate. Needs ptxas and nvdisasm on the PATH.
"""

import json
import os
import random
import re
import struct
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PTX = ROOT / "java/target/classes/io/moegating/internal/cuda/ptx"
ROUTERS = ["mixtral_8x7b", "qwen3_30b", "deepseek_v3", "kimi_k2", "qwen3_next"]
TOKENS = 128


def run(*command: str | Path, **environment: str) -> str:
    return subprocess.run(
        command,
        env=os.environ | environment,
        check=True,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ).stdout


def write_input(path: Path, experts: int, has_bias: bool) -> None:
    shapes = {"logits": [TOKENS, experts]} | ({"bias": [experts]} if has_bias else {})
    generator = random.Random(0)
    header, data = {}, b""
    for name, shape in shapes.items():
        count, spread = (TOKENS * experts, 1.0) if name == "logits" else (experts, 0.05)
        values = struct.pack(f"<{count}f", *(generator.gauss(0, spread) for _ in range(count)))
        offsets = [len(data), len(data) + len(values)]
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": offsets}
        data += values
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def profile(case: dict[str, Any], folder: Path) -> tuple[str, Counter[int]]:
    """Returns the kernel's name, and how often each of its lines was issued."""
    logits, counts = folder / "input.safetensors", folder / "profile"
    write_input(logits, case["experts"], case["has_bias"])
    flags = [
        f"--k={case['k']}",
        f"--score={case['score']}",
        f"--groups={case['groups']}",
        f"--groups-kept={case['groups_kept']}",
        f"--group-score={case['group_score'].replace('none', 'max')}",
    ]
    route = [str(ROOT / "moe"), "route", str(logits), "--backend=cuda", *flags]
    summary = run(ROOT / "native/emulators/run", "cuda", *route, MOE_CUDA_PROFILE=str(counts))
    issued: Counter[int] = Counter()
    for line, count in map(str.split, counts.read_text().splitlines()):
        issued[int(line)] += int(count)
    return re.findall(r"kernel (\w+)", summary)[0], issued


def compile_for_hopper(kernel: str, folder: Path) -> tuple[int, list[tuple[int, str]]]:
    """Returns the registers, and each machine instruction with its line of PTX."""
    cubin = folder / "kernel.cubin"
    log = run("ptxas", "-v", "-lineinfo", "-arch=sm_90", PTX / f"{kernel}-sm_80.ptx", "-o", cubin)
    instructions, source = [], 0
    for text in run("nvdisasm", "--print-code", "--print-line-info-ptx", cubin).splitlines():
        if line := re.search(r"//## File .* line (\d+)", text):
            source = int(line[1])
        elif instruction := re.match(r"\s+/\*[0-9a-f]{4}\*/\s+(.*) ;", text):
            instructions.append((source, instruction[1]))
    # What follows the last exit is for rare cases, such as dividing near the ends of the range.
    end = max(index for index, (_, text) in enumerate(instructions) if text.endswith("EXIT"))
    return int(re.findall(r"Used (\d+) registers", log)[0]), instructions[: end + 1]


def main() -> None:
    print("| Router | Kernel | Registers | PTX | Machine (estimated) |")
    print("| --- | --- | --- | --- | --- |")
    for router in ROUTERS:
        case = json.loads((ROOT / "golden/cases" / router / "case.json").read_text())
        with tempfile.TemporaryDirectory() as folder:
            kernel, issued = profile(case, Path(folder))
            registers, instructions = compile_for_hopper(kernel, Path(folder))
        ptx = sum(issued.values()) / TOKENS
        machine = sum(issued[line] for line, _ in instructions) / TOKENS
        print(f"| {router} | {kernel} | {registers} | {ptx:.0f} | {machine:.0f} |")


if __name__ == "__main__":
    main()
