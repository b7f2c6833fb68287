"""`orihon chat`: the interactive screen, or with a pipe on either side, one message for each line of stdin."""

import io
import os
import sys
from argparse import Namespace

from orihon.cli import exits
from orihon.cli.client import Client
from orihon.cli.connection import Connection
from orihon.cli.draw.printer import Printer
from orihon.cli.stdin import interruptible


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


async def main(connection: Connection, options: Namespace) -> int:
    if has_terminal():
        from orihon.cli.chat.chat import Chat

        return await Chat(connection).run(options)
    printer = Printer(sys.stdout)
    client = Client(connection, printer.show)
    await client.initialize(options)
    view = await client.begin(options)
    for notice in view.notices:
        printer.feed.note(notice)
    code = exits.DONE
    async with client.mode_for_this_run(options):
        while line := await interruptible(io.FileIO(sys.stdin.fileno(), closefd=False).readline):
            text = line.decode("utf-8-sig", "replace").strip()
            if text in ("/exit", "/quit"):
                break
            if text:
                code = exits.code_for(await client.ask("session/prompt", text=text)) or code
                await printer.show_view(client)
    return code
