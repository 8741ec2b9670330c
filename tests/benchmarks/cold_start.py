"""One `predict` from a cold process, beside a bare `import torch`. Linux only."""

import os
import subprocess
import sys
from time import perf_counter

import numpy as np

from tests.real_data import DATA, TWINS

COMMANDS = {
    "import torch": ["-c", "import torch"],
    "predict, raw head": ["-m", "deploy", "predict", TWINS["OAS1_0019_MR1"]],
    "predict, 0.7 mm DICOM zip": ["-m", "deploy", "predict", DATA / "dicom/studyforrest_t1.zip"],
}


def measure(arguments):
    start = perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return perf_counter() - start, usage.ru_maxrss / 1024


if __name__ == "__main__":
    for name, arguments in COMMANDS.items():
        seconds, megabytes = np.median([measure(arguments) for _ in range(7)], axis=0)
        print(f"{name:28}{seconds:5.2f} s{megabytes:6.0f} MB")
