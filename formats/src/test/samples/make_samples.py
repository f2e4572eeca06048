"""Writes this folder's samples with numpy, pandas and safetensors, and reads what moe writes.

The tests need no Python: they read `logits/` and `ids/`, and check that moe still writes the very
bytes of `written/`, which this script has had those packages read.
"""

import subprocess
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file

HERE = Path(__file__).resolve().parent
MOE = HERE.parents[3] / "moe"

# Eighths, which every float type holds exactly. Samples.java has the same formula.
LOGITS = ((np.arange(6 * 8) * 37 % 61 - 30) / 8).reshape(6, 8).astype("float32")
IDS = np.argsort(-LOGITS, axis=1)[:, :2]


def write_arrays(folder: Path) -> None:
    for order, name in [("<", "little"), (">", "big")]:
        for size in [2, 4, 8]:
            np.save(folder / f"float{8 * size}-{name}.npy", LOGITS.astype(f"{order}f{size}"))
    for version in [2, 3]:
        with open(folder / f"version{version}.npy", "wb") as file:
            np.lib.format.write_array(file, LOGITS, version=(version, 0))
    np.save(folder / "fortran.npy", np.asfortranarray(LOGITS))
    np.save(folder / "batch.npy", LOGITS.reshape(2, 3, 8))
    np.save(folder / "batch-fortran-big.npy", np.asfortranarray(LOGITS.reshape(2, 3, 8), ">f8"))
    np.savez(folder / "stored.npz", LOGITS)
    np.savez_compressed(folder / "deflated.npz", router_logits=LOGITS, input_ids=np.arange(6))
    with patch("zipfile.ZIP64_LIMIT", 0):  # so that it is laid out as an archive of many GiB is
        np.savez(folder / "zip64.npz", mask=np.ones((6, 8), "int8"), scores=LOGITS)
    for dtype in ["float16", "float32", "float64"]:
        save_file({"gate.out": LOGITS.astype(dtype)}, folder / f"{dtype}.safetensors")


def write_tables(folder: Path) -> None:
    table = pd.DataFrame(LOGITS)
    table.to_csv(folder / "pandas.csv")
    table.to_csv(folder / "pandas-no-index.csv", index=False)
    table.to_csv(folder / "pandas-no-header.csv", header=False)
    table.add_prefix("e").rename_axis("token").to_csv(folder / "pandas-named.tsv", sep="\t")
    table.to_csv(folder / "pandas-german.csv", sep=";", decimal=",", encoding="utf-8-sig")
    table.to_csv(folder / "pandas-utf16.tsv", sep="\t", encoding="utf-16", lineterminator="\r\n")
    np.savetxt(folder / "savetxt.txt", LOGITS, header="router logits\nof one layer")
    np.savetxt(folder / "savetxt.csv", LOGITS, "%g", ",", header=",".join("abcdefgh"))


def write_ids(folder: Path) -> None:
    """Six tokens and one of padding, in two layers; the second has the experts mirrored."""
    ids = np.concatenate([np.stack([IDS, 7 - IDS], axis=1), np.full((1, 2, 2), -1)])
    np.save(folder / "int32.npy", ids.astype("int32"))
    save_file({"routed_experts": ids.astype("int64")}, folder / "int64.safetensors")


def read_what_moe_writes(folder: Path) -> None:
    for name in ["routing.safetensors", "routing.npz", "routing.csv"]:
        command = [MOE, "route", HERE / "logits/fortran.npy", "--k", "2", "-o", folder / name]
        subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
    table = pd.read_csv(folder / "routing.csv", index_col="token")
    from_table = {"indices": table.filter(like="expert"), "weights": table.filter(like="weight")}
    terms = np.exp(np.take_along_axis(LOGITS, IDS, axis=1))
    for read in [
        load_file(folder / "routing.safetensors"),
        np.load(folder / "routing.npz"),
        from_table,
    ]:
        np.testing.assert_array_equal(read["indices"], IDS)
        np.testing.assert_allclose(read["weights"], terms / terms.sum(1, keepdims=True), rtol=1e-6)


if __name__ == "__main__":
    for part in ["logits", "ids", "written"]:
        (HERE / part).mkdir(exist_ok=True)
    write_arrays(HERE / "logits")
    write_tables(HERE / "logits")
    write_ids(HERE / "ids")
    read_what_moe_writes(HERE / "written")
