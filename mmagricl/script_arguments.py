"""The arguments that tools/train.py and tools/test.py share, as mim passes them."""

from argparse import Action, ArgumentParser, Namespace
from typing import Any

from mmagricl.errors import InputError

_PATH_KEYS = ("data_root", "directory", "weights", "checkpoint", "work_dir", "start_from", "load_from")


class _Options(Action):
    """MMEngine's parsing, but paths keep their spaces, commas and digits, and the flag may be repeated."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, values: Any, option_string: Any = None) -> None:
        # mim calls --help before every run, which need not wait for this.
        from mmengine.config import DictAction

        options = dict(getattr(namespace, self.dest))
        for pair in values:
            key, equals, value = pair.partition("=")
            if not equals:
                parser.error(f"--cfg-options takes KEY=VALUE, not '{pair}'")
            try:
                as_typed = key.endswith(_PATH_KEYS) and value != "None"
                options[key] = value if as_typed else DictAction._parse_iterable(value)
            except AssertionError as error:
                parser.error(f"--cfg-options {key}: {error}")
        setattr(namespace, self.dest, options)


def script_parser(description: str | None) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("config")
    parser.add_argument("--work-dir", help="default: work_dirs/<the config's name>")
    parser.add_argument("--cfg-options", nargs="+", action=_Options, default={}, metavar="KEY=VALUE")
    parser.add_argument("--device", help="cpu or cuda (default: a GPU if there is one)")
    parser.add_argument("--gpus", type=int, default=1, help="more than one needs --launcher pytorch or slurm")
    parser.add_argument("--launcher", choices=["none", "pytorch", "slurm"], default="none")
    parser.add_argument("--local-rank", "--local_rank", type=int, help="set by the launcher")
    return parser


def config_options(arguments: Namespace) -> dict[str, Any]:
    """Gather the flags that were given, as overrides of the config."""
    if arguments.gpus > 1 and arguments.launcher == "none":
        raise InputError(f"--gpus {arguments.gpus} needs --launcher pytorch or --launcher slurm.")
    flags = {key: getattr(arguments, key, None) for key in ("work_dir", "device", "launcher", "resume", "overwrite")}
    if arguments.gpus == 0:
        flags["device"] = "cpu"
    return arguments.cfg_options | {key: value for key, value in flags.items() if value}
