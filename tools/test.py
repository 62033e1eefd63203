"""Score a checkpoint on a config's test data."""

from mmagricl import apis
from mmagricl.process import clean_exits, import_models
from mmagricl.script_arguments import config_options, script_parser


def main() -> None:
    parser = script_parser(__doc__)
    parser.add_argument("checkpoint")
    arguments = parser.parse_args()
    with clean_exits():
        import_models()
        apis.test(arguments.config, arguments.checkpoint, config_options(arguments))


if __name__ == "__main__":
    main()
