"""The `mmagricl` command. It only parses arguments; the work is imported when it is needed."""

import json
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmagricl import __version__, apis
from mmagricl.process import clean_exits, import_models

_DATA = "a COCO file, a LabelMe or VOC folder, a YOLO data.yaml, or a count manifest"


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="mmagricl", description="Continual learning for plant images.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    demo = command("demo", "learn drawn plants in steps, for both jobs")
    demo.add_argument("--out", default="mmagricl_demo", metavar="DIR")

    check = command("check", "read labelled data, and report what it holds and every fault")
    check.add_argument("data", metavar="DATA", help=_DATA)
    check.add_argument("--json", action="store_true", help="print everything that was read")

    learn = command("learn", "teach labelled data to a new model, or to a copy of an existing one")
    learn.add_argument("data", metavar="DATA", help=_DATA)
    learn.add_argument("--out", required=True, metavar="MODEL")
    learn.add_argument("--from", dest="from_model", metavar="MODEL", help="the model to build on")
    learn.add_argument("--classes", type=_names, metavar="A,B", help="only these classes or crops")
    learn.add_argument("--config", help="another method or other settings (default: Graft)")
    learn.add_argument("--overwrite", action="store_true", help="replace --out if it exists")

    predict = command("predict", "find or count in images")
    predict.add_argument("model", metavar="MODEL")
    predict.add_argument("images", nargs="+", metavar="IMAGES", help="files, folders, or a manifest of several sensors")
    predict.add_argument("--out", required=True, metavar="DIR")
    predict.add_argument("--threshold", type=float, help="the least score (default: the model's own, per class)")
    predict.add_argument("--no-pictures", dest="pictures", action="store_false")

    evaluate = command("evaluate", "score a model on the test part of labelled data")
    evaluate.add_argument("model", metavar="MODEL")
    evaluate.add_argument("data", metavar="DATA", help=_DATA)
    evaluate.add_argument("--out", metavar="DIR", help="where to write results.json and report.html")

    report = command("report", "compare runs on one HTML page")
    report.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    report.add_argument("--out", required=True, type=Path, metavar="DIR")

    export = command("export", "write a Graft model as one ONNX file")
    export.add_argument("model", metavar="MODEL")
    export.add_argument("--out", required=True, metavar="FILE.onnx")

    for each in (demo, learn):
        each.add_argument("--weights", metavar="FILE", help="the trunk's pretrained weights, in place of a download")
    for each in (learn, evaluate):
        each.add_argument("--by", type=_names, metavar="A,B", help="the manifest's columns that define tasks")
    for each in (predict, evaluate):
        each.add_argument("--precision", choices=["auto", "float32", "bfloat16"], default="auto")
    for each in (demo, learn, predict, evaluate):
        each.add_argument("--device", help="cpu or cuda (default: a GPU if there is one)")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options: dict[str, Any] = vars(_parser().parse_args(arguments))
    command = options.pop("command")
    with clean_exits():
        if command == "check":
            from mmagricl.data.readers import read_data
            from mmagricl.data.summary import as_json, describe

            data = read_data(options["data"])
            print(json.dumps(as_json(data), indent=1) if options["json"] else describe(data))
        elif command == "report":
            from mmagricl.evaluation.report import write_report

            print(write_report(**options))
        else:
            import_models()
            outcome = getattr(apis, command)(**options)
            if command == "predict" and outcome.failures:
                return 2
    return 0
