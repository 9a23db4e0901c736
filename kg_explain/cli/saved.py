"""The commands that read a saved explanation."""

from pathlib import Path
from typing import Annotated

import typer

from kg_explain.cli import output
from kg_explain.cli.graph_options import printable
from kg_explain.cli.options import ExportFlag, HtmlFlag
from kg_explain.cli.output import check_outputs, present, progress_line

SavedFile = Annotated[Path, typer.Argument(metavar="EXPLANATION.json", show_default=False)]
ServerFlag = Annotated[
    str | None,
    typer.Option("--base-url", metavar="URL", help="The server, if the model ran on one."),
]
CheckerFlag = Annotated[
    str | None,
    typer.Option("--checker-url", metavar="URL", help="The server, if the checker ran on one."),
]
BodyFlag = Annotated[
    str | None,
    typer.Option(
        metavar="JSON", help="Request fields. Of the saved ones, only the harmless are sent."
    ),
]
LengthFlag = Annotated[
    int | None, typer.Option(metavar="N", help="The longest answer, in place of the saved limit.")
]


def verify(
    file: SavedFile,
    base_url: ServerFlag = None,
    checker_url: CheckerFlag = None,
    extra_body: BodyFlag = None,
    max_new_tokens: LengthFlag = None,
) -> None:
    """Run an explanation's claims again, and say which hold."""
    from kg_explain import api

    with progress_line() as progress:
        progress("Running the claims again", 0)
        checks = api.verify(
            file,
            base_url=base_url,
            checker_url=checker_url,
            extra_body=extra_body,
            max_new_tokens=max_new_tokens,
        ).checks
    for check in checks:
        seen = f" ({check.seen})" if check.seen and not check.holds else ""
        print(f"{'holds' if check.holds else 'FAILS'}  {printable(check.claim + seen)}")
    held = sum(check.holds for check in checks)
    print(f"\n{held} of {len(checks)} claims hold.")
    if held < len(checks):
        raise typer.Exit(1)


def show(
    file: Annotated[Path, typer.Argument(metavar="EXPLANATION.json|AUDIT_DIR", show_default=False)],
    html_file: HtmlFlag = None,
    exports: ExportFlag = None,
) -> None:
    """Show a saved explanation or audit, or write it as one page to mail. Loads no model."""
    from kg_explain.document.loading import load

    check_outputs([html_file], [file], exports)
    if file.is_dir() and not exports:
        _show_audit(file, html_file)
    else:
        present(load(file), None, html_file, exports)


def _show_audit(path: Path, html_file: Path | None) -> None:
    from graph_store.files import write_whole
    from kg_explain.audits.folder import AuditFolder
    from kg_explain.audits.reporting import one_file_report
    from kg_explain.audits.summary import summarise
    from viz.audit_terminal import summary_view

    folder = AuditFolder(path)
    audit = summarise(folder)
    output.show(summary_view(audit.summary))
    if html_file:
        write_whole(html_file, one_file_report(folder, audit))
        print(f"Wrote {printable(str(html_file))}")
