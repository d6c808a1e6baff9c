"""How many bytes real recordings take when stored as five-minute uploads, loose and packed.

python -m benchmarks.storage FOLDER...
"""

from pathlib import Path

import click

from recognition.learning.datasets import load_dataset
from recognition.signal.recording import MICROS
from uploads import codec

UPLOAD_S, SHIFT_S, DISK_BLOCK = 300, 8 * 3600, 4096


@click.command()
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(folders: list[Path]) -> None:
    print("| Recordings | Hours | Bytes a sample | Share of int16 | MB a shift, loose | MB a shift, packed |")
    print("|---|--:|--:|--:|--:|--:|")
    for folder in folders:
        uploads = [
            upload
            for item in load_dataset(folder)
            for start in range(item.recording.times[0] // MICROS, item.recording.times[-1] // MICROS + 1, UPLOAD_S)
            if len(upload := item.recording.between(start, start + UPLOAD_S))
        ]
        sizes = [len(codec.encode(upload)) for upload in uploads]
        seconds = sum(int(upload.times[-1] - upload.times[0]) for upload in uploads) / MICROS
        each = sum(sizes) / sum(map(len, uploads))
        loose, packed = sum(size + -size % DISK_BLOCK for size in sizes), sum(sizes)
        shifts = " | ".join(f"{total * SHIFT_S / seconds / 1e6:.1f}" for total in (loose, packed))
        print(f"| {folder.parent.name}/{folder.name} | {seconds / 3600:.1f} | {each:.2f} | {each / 6:.0%} | {shifts} |")


if __name__ == "__main__":
    main()
