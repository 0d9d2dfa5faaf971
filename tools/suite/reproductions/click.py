import contextlib
import io
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest


class Terminal(io.StringIO):
    def isatty(self):
        return True


def recording_less(folder):
    script = folder / "less"
    script.write_text(f'#!/bin/sh\n{{ echo "flags=$LESS"; cat; }} > "{folder}/seen"\n')
    script.chmod(0o755)
    return str(script)


def completions(command, args, incomplete):
    from click.shell_completion import ShellComplete

    shell = ShellComplete(command, {}, "tool", "_TOOL_COMPLETE")
    return [item.value for item in shell.get_completions(args, incomplete)]


def test_atomic_open_failure_leaves_temp_file(tmp_path):
    import click

    with click.open_file(str(tmp_path / "a"), "w", encoding="utf-8", atomic=True) as file:
        file.write("x")
    assert os.listdir(tmp_path) == ["a"]
    with pytest.raises((LookupError, ValueError, click.ClickException)):
        click.open_file(str(tmp_path / "b"), "w", encoding="no-such-codec", atomic=True)
    assert os.listdir(tmp_path) == ["a"]


def test_unbalanced_editor_quote_raises_value_error(tmp_path):
    import click

    name = str(tmp_path / "note.txt")
    with pytest.raises(click.ClickException):
        click.edit(filename=name, editor=f"{tmp_path}/absent")
    with pytest.raises(click.ClickException):
        click.edit(filename=name, editor=f"{tmp_path}/o'absent")


def test_progress_bar_drops_pending_steps():
    import click

    def last_frame(steps):
        out = Terminal()
        with click.progressbar(range(20), file=out, show_pos=True, update_min_steps=steps) as bar:
            list(bar)
        return out.getvalue().rpartition("\r")[2]

    assert "20/20" in last_frame(5)
    assert "20/20" in last_frame(7)


def test_any_letter_r_enables_less_colour(tmp_path, monkeypatch):
    import click

    monkeypatch.setenv("PAGER", recording_less(tmp_path))
    monkeypatch.setattr(sys, "stdin", Terminal())
    monkeypatch.setattr(sys, "stdout", Terminal())
    for flags in ("-R", "--quit-if-one-screen"):
        monkeypatch.setenv("LESS", flags)
        click.echo_via_pager(click.style("hello", fg="red"))
        seen = (tmp_path / "seen").read_text()
        assert "hello" in seen
        assert ("\x1b[" in seen) == ("-R" in seen)


def test_failing_close_leaves_context_on_stack():
    import click

    def current_after(callback):
        with contextlib.suppress(ZeroDivisionError), click.Context(click.Command("tool")) as ctx:
            assert click.get_current_context() is ctx
            ctx.call_on_close(callback)
        return click.get_current_context(silent=True)

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(current_after, lambda: None).result() is None
        assert thread.submit(current_after, lambda: 1 / 0).result() is None


def test_callable_flag_value_called_as_default():
    import click

    class Engine:
        pass

    option = click.Option(["--engine"], flag_value=Engine, default=True, type=click.UNPROCESSED)
    command = click.Command("tool", params=[option], callback=lambda engine: engine)
    assert command.main(["--engine"], "tool", standalone_mode=False) is Engine
    assert command.main([], "tool", standalone_mode=False) is Engine


def test_explicit_non_flag_accepts_missing_value():
    import click

    command = click.Command("tool", params=[click.Option(["--name"], is_flag=False)])
    assert command.make_context("tool", ["--name", "x"]).params == {"name": "x"}
    with pytest.raises(click.UsageError):
        command.make_context("tool", ["--name"])


def test_deprecated_label_joined_without_space():
    import click

    option = click.Option(["--old"], help="Some help.", deprecated=True)
    command = click.Command("tool", params=[option])
    text = command.get_help(click.Context(command))
    assert "Some help." in text
    assert "DEPRECATED" in text
    assert "help." in text.split()


def test_empty_definition_list_raises():
    import click

    formatter = click.HelpFormatter(width=60)
    formatter.write_dl([("term", "meaning")])
    assert formatter.getvalue().split() == ["term", "meaning"]
    formatter.write_dl([])
    assert formatter.getvalue().split() == ["term", "meaning"]


def test_definition_list_width_ignores_indent():
    import click

    def widest(indent):
        formatter = click.HelpFormatter(indent_increment=indent, width=50)
        with formatter.indentation():
            formatter.write_dl([("term", "ab " * 40)])
        return max(map(len, formatter.getvalue().splitlines()))

    assert 40 < widest(2) <= 50
    assert widest(10) <= 50


def test_usage_line_is_not_indented():
    import click

    def usage(indent):
        formatter = click.HelpFormatter(indent_increment=indent, width=60)
        with formatter.indentation():
            formatter.write_usage("tool", "FILE", prefix="Usage: ")
        return formatter.getvalue()

    assert usage(0) == "Usage: tool FILE\n"
    assert usage(4) == "    Usage: tool FILE\n"


def test_zsh_multiline_help_shifts_records():
    import click
    from click.shell_completion import CompletionItem, ZshComplete

    shell = ZshComplete(click.Command("tool"), {}, "tool", "_TOOL_COMPLETE")
    record = shell.format_completion(CompletionItem("--all", help="one"))
    assert record.split("\n") == ["plain", "--all", "one"]
    record = shell.format_completion(CompletionItem("--all", help="one\ntwo"))
    assert len(record.split("\n")) == 3


def test_combined_short_option_values_not_completed():
    import click

    params = [click.Option(["-v"], is_flag=True), click.Option(["-c"], type=click.Choice(["red"]))]
    command = click.Command("tool", params=params)
    assert completions(command, ["-v", "-c"], "r") == ["red"]
    assert completions(command, ["-vc"], "r") == ["red"]


def test_completion_sees_options_after_double_dash():
    import click

    option = click.Option(["--colour"], type=click.Choice(["red"]))
    argument = click.Argument(["words"], nargs=-1, type=click.Choice(["rope", "--colour"]))
    command = click.Command("tool", params=[option, argument])
    assert completions(command, ["--colour"], "r") == ["red"]
    assert completions(command, ["--", "--colour"], "r") == ["rope"]


def test_format_filename_lone_surrogate_raises():
    import click

    assert click.format_filename("a\udcffb") == "a\ufffdb"
    shown = click.format_filename("a\ud800b").encode("utf-8")
    assert shown.startswith(b"a")
    assert shown.endswith(b"b")
