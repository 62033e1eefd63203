"""Draw a synthetic data set: scenes for detection, or three-sensor rosettes for counting."""

from argparse import ArgumentParser
from pathlib import Path

from mmagricl.data.drawn.rosettes import draw_rosettes
from mmagricl.data.drawn.scenes import draw_scenes
from mmagricl.process import clean_exits


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["scenes", "rosettes"])
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "--images",
        type=int,
        nargs=3,
        default=[100, 25, 40],
        metavar=("TRAIN", "VAL", "TEST"),
        help="for rosettes, per task",
    )
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    images = dict(zip(("train", "val", "test"), arguments.images, strict=True))
    with clean_exits():
        draw = draw_scenes if arguments.kind == "scenes" else draw_rosettes
        print(draw(arguments.out, images=images, seed=arguments.seed))


if __name__ == "__main__":
    main()
