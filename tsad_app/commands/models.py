"""The `tsad models` command."""

import argparse
import textwrap

from tsad_core.models import MODELS, detector_class


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="list this model's settings, for --set")


def run(arguments: argparse.Namespace) -> None:
    if arguments.name is None:
        print("\n".join(f"{name:8} {model.good_for}" for name, model in MODELS.items()))
        return
    settings = detector_class(arguments.name).Settings
    for name, setting in settings.declared().items():
        print(f"{name}={setting.default}  ({setting.allowed})")
        print(textwrap.fill(setting.help, 100, initial_indent="    ", subsequent_indent="    "))
    for preset in settings.presets:
        print(f"preset={preset}\n    Starts from a group of settings, which any others override.")
