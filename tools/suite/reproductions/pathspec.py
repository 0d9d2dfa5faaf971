def matches(line, path):
    from pathspec import PathSpec

    return bool(PathSpec.from_lines("gitwildmatch", [line]).match_file(path))


def test_later_directory_pattern_loses_to_negation():
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines(["*.log", "!keep.log", "build/"], backend="simple")
    assert spec.match_file("build/other.log")
    assert not spec.match_file("keep.log")
    assert spec.match_file("build/keep.log")


def test_escape_misses_trailing_space():
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern as Pattern

    assert Pattern(Pattern.escape("note[1]")).match_file("note[1]")
    assert Pattern(Pattern.escape("note ")).match_file("note ")


def test_basic_double_star_directory_matches_files():
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    pattern = GitIgnoreBasicPattern("docs/**/")
    assert pattern.match_file("docs/sub/a.txt")
    assert not pattern.match_file("docs/a.txt")


def test_spec_double_star_directory_matches_files():
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    pattern = GitIgnoreSpecPattern("docs/**/")
    assert pattern.match_file("docs/sub/a.txt")
    assert not pattern.match_file("docs/a.txt")


def test_escaped_trailing_space_is_stripped():
    assert matches("note ", "note")
    assert matches("note\\ ", "note ")


def test_wildmatch_double_star_directory_matches_files():
    assert matches("docs/**/", "docs/sub/a.txt")
    assert not matches("docs/**/", "docs/a.txt")


def test_leading_space_is_stripped():
    assert matches("note", "note")
    assert matches(" note", " note")
    assert not matches(" note", "note")


def test_newline_in_path_is_not_matched():
    assert matches("build/", "build/ab")
    assert matches("build/", "build/a\nb")


def test_scandir_error_bypasses_on_error(tmp_path):
    from pathspec.util import iter_tree_entries

    (tmp_path / "gone").mkdir()
    (tmp_path / "kept").touch()
    assert {entry.name for entry in iter_tree_entries(str(tmp_path))} == {"gone", "kept"}
    errors, seen = [], []
    for entry in iter_tree_entries(str(tmp_path), on_error=errors.append):
        seen.append(entry.name)
        if entry.name == "gone":
            (tmp_path / "gone").rmdir()
    assert "kept" in seen
    assert len(errors) == 1
