"""`liuzhuan doctor`."""

import typer

from cli.options import HomeOption, PortOption, operator_settings


def doctor(home: HomeOption = None, port: PortOption = None) -> None:
    """Check the set-up, and say how to mend what is wrong. Changes nothing."""
    from cli.servers.checks import examine

    failed = False
    for finding in examine(operator_settings(home, port=port)):
        print(f"{finding.verdict:<4}  {finding.subject:<16}  {finding.detail}", flush=True)
        failed |= finding.verdict == "FAIL"
    raise typer.Exit(1 if failed else 0)
