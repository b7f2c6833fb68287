"""`orihon config`."""

import sys
from argparse import Namespace

from orihon.cli import exits
from orihon.cli.flags import configuration_for
from orihon.cli.safe_text import plain
from orihon.config.describe import describe


def main(options: Namespace) -> int:
    configuration = configuration_for(options)
    print(describe(configuration), end="")
    for message in (*configuration.notices, *configuration.problems):
        print(f"orihon: {plain(message)}", file=sys.stderr)
    return exits.USAGE if configuration.problems else exits.DONE
