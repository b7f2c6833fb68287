"""The `orihon` command."""

import argparse


def main() -> int:
    parser = argparse.ArgumentParser(prog="orihon")
    parser.add_subparsers(required=True).add_parser("serve", help="speak the protocol on stdin and stdout")
    parser.parse_args()
    from orihon.rpc.server import serve

    serve()
    return 0
