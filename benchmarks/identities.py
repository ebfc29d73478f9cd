"""`python -m benchmarks.identities PYTHON` compares `assign` with the norfair that PYTHON can import."""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

from tests.engine.crossing import Crossing, assigned

SEEDS = range(10, 13)


def norfair_scores(python, scene):
    """By setting."""
    command = [python, Path(__file__).with_name("with_norfair.py")]
    answer = subprocess.run(command, input=scene.as_json(), text=True, check=True, stdout=subprocess.PIPE)
    return {setting: scene.idf1(tracks) for setting, tracks in json.loads(answer.stdout).items()}


def main(python):
    for twins, speed in ((False, 1.5), (False, 4.0), (True, 4.0)):
        scores, rivals = defaultdict(list), defaultdict(list)
        for scene in (Crossing(seed, twins=twins, speed=speed) for seed in SEEDS):
            for preset, age in (("fast", 0), ("accurate", 0), ("accurate", 4)):
                scores[f"{preset}, {age} frames late"].append(scene.idf1(assigned(scene, preset, age)))
            for setting, score in norfair_scores(python, scene).items():
                rivals[setting].append(score)
        best = max(rivals, key=lambda setting: mean(rivals[setting]))
        print(f"{'Identical' if twins else 'Different'} objects, at up to {speed} pixels a frame")
        for name, values in (scores | {f"norfair {best}": rivals[best]}).items():
            print(f"  {name}: IDF1 {mean(values):.3f}, least {min(values):.3f}")


if __name__ == "__main__":
    main(sys.argv[1])
