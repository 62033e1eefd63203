"""Train a config's sequence of tasks."""

from mmagricl import apis
from mmagricl.process import clean_exits, import_models
from mmagricl.script_arguments import config_options, script_parser


def main() -> None:
    parser = script_parser(__doc__)
    earlier = parser.add_mutually_exclusive_group()
    earlier.add_argument("--resume", action="store_true", help="go on from the work folder's last checkpoint")
    earlier.add_argument("--overwrite", action="store_true", help="replace the run in the work folder")
    parser.add_argument("--seeds", type=int, nargs="+", help="run once per seed, and give mean and deviation")
    arguments = parser.parse_args()
    with clean_exits():
        import_models()
        if arguments.seeds:
            apis.train_seeds(arguments.config, arguments.seeds, config_options(arguments))
        else:
            apis.train(arguments.config, config_options(arguments))


if __name__ == "__main__":
    main()
