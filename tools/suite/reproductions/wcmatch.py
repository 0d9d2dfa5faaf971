import os

import pytest


def test_dev_number_is_not_validated():
    from wcmatch.__meta__ import Version

    assert Version(3, 1, 0, ".dev", dev=2).dev == 2
    with pytest.raises((ValueError, TypeError)):
        Version(3, 1, 0, ".dev", dev=-1)


def test_version_with_trailing_garbage_is_accepted():
    from wcmatch.__meta__ import parse_version

    assert parse_version("3.1.4")[:3] == (3, 1, 4)
    with pytest.raises(ValueError, match=r"."):
        parse_version("3.1.4junk")


def test_globstar_rejects_final_symlink(tmp_path):
    from wcmatch import glob

    (tmp_path / "plain").touch()
    (tmp_path / "link").symlink_to("plain")
    flags = glob.GLOBSTAR | glob.REALPATH
    assert glob.globmatch("plain", "**", flags=flags, root_dir=tmp_path)
    assert glob.globmatch("link", "**", flags=flags, root_dir=tmp_path)


def test_only_first_globstar_split_is_tried(tmp_path):
    from wcmatch import glob

    (tmp_path / "top/real").mkdir(parents=True)
    (tmp_path / "top/real/x.txt").touch()
    (tmp_path / "top/link").symlink_to("real")
    flags = glob.GLOBSTAR | glob.REALPATH
    assert glob.globmatch("top/real/x.txt", "**/*/**/x.txt", flags=flags, root_dir=tmp_path)
    assert glob.globmatch("top/link/x.txt", "**/*/**/x.txt", flags=flags, root_dir=tmp_path)


def test_star_opening_a_group_is_swallowed():
    from wcmatch import fnmatch

    assert fnmatch.fnmatch("xyaa", "x**(a)", flags=fnmatch.EXTMATCH)
    assert fnmatch.fnmatch("xyaa", "**(a)", flags=fnmatch.EXTMATCH)


def test_star_after_empty_group_matches_leading_dot():
    from wcmatch import fnmatch

    for pattern in ("?(a)*", "?(a)@(*)"):
        assert fnmatch.fnmatch("shown", pattern, flags=fnmatch.EXTMATCH)
        assert fnmatch.fnmatch("a.shown", pattern, flags=fnmatch.EXTMATCH)
        assert not fnmatch.fnmatch(".hidden", pattern, flags=fnmatch.EXTMATCH)


def test_later_triple_star_is_ignored(tmp_path):
    from wcmatch import glob

    (tmp_path / "real").mkdir()
    (tmp_path / "real/x.txt").touch()
    (tmp_path / "link").symlink_to("real")
    flags = glob.GLOBSTARLONG | glob.REALPATH
    assert glob.globmatch("link/x.txt", "***/x.txt", flags=flags, root_dir=tmp_path)
    assert glob.globmatch("link/x.txt", "**/***/x.txt", flags=flags, root_dir=tmp_path)


def test_escaped_range_end_misplaces_next_hyphen():
    from wcmatch import fnmatch

    names = ["1", "2", "3", "4", "5", "-"]
    assert fnmatch.filter(names, "[1-4-2]") == ["1", "2", "3", "4", "-"]
    assert fnmatch.filter(names, r"[1-\4-2]") == ["1", "2", "3", "4", "-"]


def test_missing_root_still_yields_matches(tmp_path):
    from wcmatch import glob

    assert glob.glob("./", root_dir=str(tmp_path)) == ["./"]
    try:
        found = glob.glob("./", root_dir=str(tmp_path / "missing"))
    except (OSError, ValueError):
        found = []
    assert found == []


def test_backslash_counts_as_separator_on_posix(tmp_path):
    from wcmatch import glob

    (tmp_path / "folder").mkdir()
    (tmp_path / "plain").touch()
    assert glob.glob("*", flags=glob.NODIR, root_dir=tmp_path) == ["plain"]
    (tmp_path / "odd\\").touch()
    assert sorted(glob.glob("*", flags=glob.NODIR, root_dir=tmp_path)) == ["odd\\", "plain"]


def test_bytes_pattern_with_dir_fd_fails(tmp_path):
    from wcmatch import glob

    (tmp_path / "x.txt").touch()
    descriptor = os.open(tmp_path, os.O_RDONLY)
    try:
        assert glob.glob("*.txt", dir_fd=descriptor) == ["x.txt"]
        assert glob.glob(b"*.txt", dir_fd=descriptor) == [b"x.txt"]
    finally:
        os.close(descriptor)


def test_symlink_loop_is_left_out(tmp_path):
    from wcmatch import glob

    (tmp_path / "broken").symlink_to("missing")
    assert glob.glob("*", root_dir=tmp_path) == ["broken"]
    (tmp_path / "loop").symlink_to("loop")
    assert sorted(glob.glob("*", root_dir=tmp_path)) == ["broken", "loop"]


def test_plain_file_is_taken_as_starting_directory(tmp_path):
    from wcmatch import glob

    (tmp_path / "folder").mkdir()
    (tmp_path / "plain").touch()
    assert glob.glob("folder/**", flags=glob.GLOBSTAR, root_dir=str(tmp_path)) == ["folder/"]
    assert glob.glob("plain/**", flags=glob.GLOBSTAR, root_dir=str(tmp_path)) == []
