import argparse
import io

import pytest


def new_parser(**options):
    import configargparse

    return configargparse.ArgumentParser(prog="tool", **options)


def round_trip(items):
    from configargparse import DefaultConfigFileParser

    try:
        text = DefaultConfigFileParser().serialize(items)
    except ValueError:
        return None
    return dict(DefaultConfigFileParser().parse(io.StringIO(text)))


def test_remainder_swallows_injected_args():
    parser = new_parser()
    parser.add_argument("--level")
    parser.add_argument("rest", nargs=argparse.REMAINDER)
    assert parser.parse_args(["ls"], config_file_contents="level = 3").level == "3"
    parsed = parser.parse_args(["ls", "-a"], config_file_contents="level = 3")
    assert (parsed.level, parsed.rest) == ("3", ["ls", "-a"])


def test_separator_puts_config_after_user_options():
    parser = new_parser()
    parser.add_argument("--name")
    parser.add_argument("file")
    config = "name = config"
    assert parser.parse_args(["--na=user", "f"], config_file_contents=config).name == "user"
    assert parser.parse_args(["--na=user", "--", "f"], config_file_contents=config).name == "user"


def test_list_element_is_read_as_option():
    parser = new_parser()
    parser.add_argument("--words", nargs="+")
    parser.add_argument("--force", action="store_true")
    assert parser.parse_args([], config_file_contents="words = [a, b]").words == ["a", "b"]
    try:
        parsed = parser.parse_args([], config_file_contents="words = [a, --force]")
    except SystemExit:
        return
    assert parsed.force is False


def test_boolean_optional_with_short_option_picks_wrong_string():
    parser = new_parser()
    parser.add_argument("-c", "--cache", action=argparse.BooleanOptionalAction)
    assert parser.parse_args([], config_file_contents="cache = true").cache is True
    assert parser.parse_args([], config_file_contents="cache = false").cache is False


def test_second_help_loses_config_note():
    parser = new_parser(default_config_files=["tool.ini"])
    parser.add_argument("--name", env_var="TOOL_NAME")
    first = parser.format_help()
    assert "tool.ini" in first
    assert parser.format_help() == first


def test_unknown_key_loses_trailing_prefix_chars():
    parser = new_parser(prefix_chars="-+")
    assert parser.parse_known_args([], config_file_contents="java = 17")[1] == ["--java=17"]
    assert parser.parse_known_args([], config_file_contents="c++ = 17")[1] == ["--c++=17"]


def test_saved_append_default_is_doubled(tmp_path):
    parser = new_parser()
    parser.add_argument("--name")
    parser.add_argument("--tag", action="append", default=["base"])
    saved = tmp_path / "saved.ini"
    parser.write_config_file(parser.parse_args(["--name", "x"]), [str(saved)])
    parsed = parser.parse_args([], config_file_contents=saved.read_text())
    assert parsed.name == "x"
    assert parsed.tag == ["base"]


def test_false_env_flag_loses_to_config():
    parser = new_parser()
    parser.add_argument("--debug", action="store_true", env_var="DEBUG")
    config = "debug = true"
    assert parser.parse_args([], config_file_contents=config, env_vars={}).debug is True
    parsed = parser.parse_args([], config_file_contents=config, env_vars={"DEBUG": "false"})
    assert parsed.debug is False


def test_argument_file_loses_to_config(tmp_path):
    (tmp_path / "args").write_text("--name=user\n")
    parser = new_parser(fromfile_prefix_chars="@")
    parser.add_argument("--name")
    args = [f"@{tmp_path}/args"]
    assert parser.parse_args(args).name == "user"
    assert parser.parse_args(args, config_file_contents="name = config").name == "user"


def test_skipped_env_var_is_reported():
    parser = new_parser()
    parser.add_argument("--name", env_var="NAME")
    parser.add_argument("--tags", nargs="+", env_var="TAGS")
    parsed = parser.parse_args([], env_vars={"NAME": "x", "TAGS": ""})
    assert (parsed.name, parsed.tags) == ("x", None)
    assert list(parser.get_source_to_settings_dict()["environment_variables"]) == ["NAME"]


def test_write_config_file_fails_on_path(tmp_path):
    parser = new_parser()
    parser.add_argument("--name")
    parsed = parser.parse_args(["--name", "x"])
    parser.write_config_file(parsed, [str(tmp_path / "a")])
    assert "name" in (tmp_path / "a").read_text()
    parser.write_config_file(parsed, [tmp_path / "b"])
    assert (tmp_path / "b").read_text() == (tmp_path / "a").read_text()


def test_default_only_section_gives_nothing():
    from configargparse import ConfigparserConfigFileParser

    reader = ConfigparserConfigFileParser()
    assert reader.parse(io.StringIO("[tool]\nname = x\n")) == {"name": "x"}
    assert reader.parse(io.StringIO("[DEFAULT]\nname = x\n")) == {"name": "x"}


def test_error_line_number_is_one_too_low():
    from configargparse import ConfigFileParserException, DefaultConfigFileParser

    reader = DefaultConfigFileParser()
    assert reader.parse(io.StringIO("a = x\n")) == {"a": "x"}
    with pytest.raises(ConfigFileParserException, match=r"\b3\b"):
        reader.parse(io.StringIO("a = x\nb = y\n= z\n"))


def test_list_element_with_comma_is_split():
    assert round_trip({"tags": ["a", "b"]}) == {"tags": ["a", "b"]}
    assert round_trip({"tags": ["a,b", "c"]}) in (None, {"tags": ["a,b", "c"]})


def test_saved_scalar_is_read_back_changed():
    assert round_trip({"title": "issue 5"}) == {"title": "issue 5"}
    assert round_trip({"title": "issue #5"}) in (None, {"title": "issue #5"})


def test_attached_short_option_not_recognised():
    parser = new_parser()
    parser.add_argument("-I", "--include", action="append")
    config = "include = [config]"
    assert parser.parse_args(["-I", "user"], config_file_contents=config).include == ["user"]
    assert parser.parse_args(["-Iuser"], config_file_contents=config).include == ["user"]


def test_abbreviated_option_not_recognised():
    parser = new_parser()
    parser.add_argument("--include", action="append")
    config = "include = [config]"
    assert parser.parse_args(["--include", "user"], config_file_contents=config).include == ["user"]
    assert parser.parse_args(["--inc", "user"], config_file_contents=config).include == ["user"]
