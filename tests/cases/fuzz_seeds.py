"""Usage: fuzz_seeds.py FOLDER. Writes small inputs there for each fuzzer to start from."""

import json
import sys
from pathlib import Path

import numpy as np


def main(folder: Path) -> None:
    cases, tensors = folder / "case_file", folder / "tensor_file"
    cases.mkdir(parents=True, exist_ok=True)
    tensors.mkdir(exist_ok=True)
    source = Path(__file__).resolve().parents[2]
    for path in [*source.glob("conformance/cases/*.json"), *source.glob("bench/workloads/*.json")]:
        for i, case in enumerate(json.loads(path.read_text())["cases"]):
            case.pop("note", None)
            (cases / f"{path.stem}-{i}").write_text(json.dumps({"format": 1, "cases": [case]}))
            (tensors / f"{path.stem}-{i}").write_text(json.dumps(case["inputs"]["values"]))
    for i, dtype in enumerate(["<f4", ">f8", "<i4", ">i8", "|u1", ">u2", "<u8", "<f2"]):
        array = np.arange(6).astype(dtype).reshape(2, 1, 3)
        np.save(tensors / f"c-{i}", array)
        np.save(tensors / f"fortran-{i}", np.asfortranarray(array))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
