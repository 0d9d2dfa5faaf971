import contextlib
import hashlib
import tarfile

import pytest

from pytest_eyeful import EyefulError
from pytest_eyeful.store.downloads import Downloads, unpack


def test_downloads_are_checked_and_made_once(context, server):
    data = b"the real file"
    sha256 = hashlib.sha256(data).hexdigest()
    host = server(lambda request: (200, data[:4], {"content-length": len(data)}))

    def fetch():
        return Downloads(context.cache, print).file("a.bin", lambda: host.url, sha256)

    with pytest.raises(EyefulError, match="cut off"):
        fetch()
    host.answer = lambda request: b"another file"
    with pytest.raises(EyefulError, match="wrong SHA-256"):
        fetch()
    host.answer = lambda request: data
    assert fetch() == fetch()
    assert len(host.requests) == 3
    fetch().write_bytes(b"rotten")
    assert fetch().read_bytes() == data


@pytest.mark.parametrize("name", ["top/../../escaped", "{outside}/escaped", "top/link/escaped"])
def test_an_archive_cannot_write_outside(tmp_path, name):
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        link = tarfile.TarInfo("top/link")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        tar.addfile(link)
        tar.addfile(tarfile.TarInfo(name.format(outside=tmp_path)))
    with contextlib.suppress(EyefulError):
        unpack(tmp_path / "a.tar", tmp_path / "in/side")
    assert not (tmp_path / "escaped").exists()
