import pytest

GIT_HEADER = "diff --git a/f b/f\nindex 1111111..2222222 100644\n"
NAMES = "--- a/f\n+++ b/f\n"
HUNK = "@@ -1 +1 @@\n-old\n+new\n"
BINARY = "GIT binary patch\nliteral 1\nIcmZPo000310RR91\n\n"


def test_target_without_source_raises_unbound_local():
    from unidiff import PatchSet, UnidiffParseError

    assert PatchSet(NAMES + HUNK).added == 1
    with pytest.raises(UnidiffParseError):
        PatchSet("+++ b/f\n" + HUNK)


def test_binary_notice_leaves_target_none():
    from unidiff import PatchSet

    assert PatchSet("Binary files a/logo and b/logo differ\n")[0].path == "logo"
    changed = PatchSet("Binary file logo has changed\n")[0]
    assert changed.path == "logo"
    assert not changed.is_rename


def test_git_binary_payload_dropped():
    from unidiff import PatchSet

    assert str(PatchSet(GIT_HEADER + NAMES + HUNK)).endswith("-old\n+new\n")
    assert BINARY.strip() in str(PatchSet(GIT_HEADER + BINARY))


def test_git_binary_marker_missed_with_crlf():
    from unidiff import PatchSet

    for ending in ("\n", "\r\n"):
        lines = [line + ending for line in (GIT_HEADER + BINARY).splitlines()]
        assert PatchSet(lines)[0].is_binary_file


def test_empty_hunk_consumes_next_line():
    from unidiff import PatchSet

    first = "--- a/e\n+++ b/e\n"
    assert len(PatchSet(first + HUNK + NAMES + HUNK)) == 2
    patch = PatchSet(first + "@@ -0,0 +0,0 @@\n" + NAMES + HUNK)
    assert [file.path for file in patch] == ["e", "f"]


def test_insertion_at_top_reported_as_added_file():
    from unidiff import PatchSet

    hunk = "@@ -0,0 +1 @@\n+new\n"
    assert PatchSet("--- /dev/null\n+++ b/f\n" + hunk)[0].is_added_file
    assert not PatchSet(GIT_HEADER + NAMES + hunk)[0].is_added_file


def test_deletion_at_top_reported_as_removed_file():
    from unidiff import PatchSet

    hunk = "@@ -1 +0,0 @@\n-old\n"
    assert PatchSet("--- a/f\n+++ /dev/null\n" + hunk)[0].is_removed_file
    assert not PatchSet(GIT_HEADER + NAMES + hunk)[0].is_removed_file
