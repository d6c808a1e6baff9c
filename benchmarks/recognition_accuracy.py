"""Macro-F1 on the test people of each set, as recorded and with x negated (the other wrist)."""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from benchmarks.recognition_methods import MiniRocket, data_argument, method_option, models_option, trained
from recognition.evaluation.scoring import evaluate
from recognition.learning.datasets import load_dataset, train_and_test
from recognition.signal.recording import LabelledRecording, Recording


def mirrored(item: LabelledRecording) -> LabelledRecording:
    return replace(item, recording=Recording(item.recording.times, item.recording.mg * np.int16([-1, 1, 1])))


@click.command(help=__doc__)
@data_argument
@models_option
@method_option
@click.option("--set", "sets", multiple=True, help="Only these sets.")
def main(data: Path, models: Path, methods: tuple[str, ...], sets: tuple[str, ...]) -> None:
    for folder in [data / name for name in sets] or filter(train_and_test, sorted(data.iterdir())):
        test = load_dataset(folder / "test")
        other_wrist = list(map(mirrored, test))
        for method in methods:
            if method == "minirocket":
                peer = MiniRocket(load_dataset(folder / "train"))
                line = f"{peer.macro_f1(test):.4f}  other wrist {peer.macro_f1(other_wrist):.4f}"
            else:
                model = trained(folder, method, models)
                found = evaluate(test, model)
                line = (
                    f"{found['macro_f1']:.4f}  other wrist {evaluate(other_wrist, model)['macro_f1']:.4f}  "
                    f"held out in training {model.scores['macro_f1']:.4f}, sure {model.scores['coverage']:.3f}  "
                    f"ECE {found['ece']:.3f}  threshold {model.threshold:.2f}  sure {found['coverage']:.3f}, "
                    f"of which right {found['sure_accuracy'] or 0:.3f}"
                )
            print(f"{folder.name:15} {method:11} {line}", flush=True)


if __name__ == "__main__":
    main()
