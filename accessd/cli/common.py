"""What commands share: their options, their output, and errors without a traceback."""

import errno
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from accessd.core.errors import AccessdError

if TYPE_CHECKING:
    from rich.progress import Progress

    from accessd.admin.desk import Desk
    from accessd.config.settings import Settings

T = TypeVar("T")
PATH = click.Path(path_type=Path, readable=False)


class Command(click.Command):
    def get_short_help_str(self, limit: int = 45) -> str:
        """The whole first sentence: a list of commands wraps it, where click would cut it."""
        return super().get_short_help_str(sys.maxsize)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AccessdError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else error
            sudo = ", or use sudo" if isinstance(error, PermissionError) else ""
            fix = f"Check the path and its permissions{sudo}."
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                fix = "Free some space, or write to another disk."
            raise click.ClickException(f"{cause}. {fix}") from error


class Group(Command, click.Group):
    command_class = Command


def _remember(ctx: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path:
        ctx.meta["config"] = path


# On the commands as well as before them: people type it in both places.
config_option = click.option(
    "-c",
    "--config",
    type=PATH,
    metavar="FILE",
    expose_value=False,
    callback=_remember,
    help="The settings file. [default: $ACCESSD_CONFIG]",
)
id_argument = click.argument("person_id", metavar="ID")
json_option = click.option("--json", "as_json", is_flag=True, help="One JSON object per line.")
dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Say what it would do; change nothing."
)
yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask.")
groups_option = click.option(
    "--groups", type=PATH, metavar="FILE", help="A CSV file with the columns person and group."
)
no_cache_option = click.option(
    "--no-cache", is_flag=True, help="Keep no vectors in ~/.cache/accessd for the next run."
)


def config_path() -> Path | None:
    named = click.get_current_context().meta.get("config") or os.environ.get("ACCESSD_CONFIG")
    return Path(named) if named else None


def required_config_path() -> Path:
    if (path := config_path()) is None:
        raise click.UsageError(
            "Name the settings with -c FILE or ACCESSD_CONFIG. `accessd init DIR` makes them."
        )
    return path


def load_settings() -> "Settings":
    from accessd.config.loading import load

    return load(required_config_path())


def open_desk() -> "Desk":
    from accessd.admin.desk import Desk

    return click.get_current_context().with_resource(closing(Desk.open(load_settings())))


def comma_separated(values: Iterable[str]) -> list[str]:
    """An option may be repeated, or hold a list."""
    return [item.strip() for value in values for item in value.split(",") if item.strip()]


def report(as_json: bool, record: Mapping[str, object], words: str) -> None:
    # Straight to the current sys.stdout, which a progress bar replaces to print above itself.
    print(json.dumps(record) if as_json else printable(words), flush=True)


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    from rich.cells import cell_len, set_cell_size

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(set_cell_size, row, widths)).rstrip() for row in rows]


def report_table(
    as_json: bool, records: Sequence[Mapping[str, object]], rows: Sequence[Sequence[str]]
) -> None:
    """The first row is the heading."""
    heading, *lines = table(rows)
    if records and not as_json:
        print(heading)
    for record, line in zip(records, lines, strict=True):
        report(as_json, record, line)


def confirm(question: str) -> None:
    """Ends the command unless they agree."""
    if not sys.stdin.isatty():
        note("To go on without being asked, add --yes.")
    click.confirm(printable(question), abort=True, err=True)


def note(words: str) -> None:
    print(printable(words), file=sys.stderr)


def printable(words: str) -> str:
    """A file's name can hold a terminal's escape codes, and a name what it cannot show."""
    words = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", words)
    return words.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding)


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    if not sys.stderr.isatty():
        yield from items
        return
    with _bar() as bar:
        yield from bar.track(items, total, description=description)


@contextmanager
def waiting(description: str) -> Iterator[None]:
    """For work that cannot be counted."""
    if not sys.stderr.isatty():
        yield
        return
    with _bar() as bar:
        bar.add_task(description, total=None)
        yield


def _bar() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True, soft_wrap=True)
    return Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty())


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"
