"""The state of a path, in a form that is cheap to take. The supervisor imports this."""

import os
import stat

ABSENT, FILE, FOLDER = "absent", "file", "folder"


def stamp(path: str, *, listed: bool = False) -> str:
    """The path's kind, and after a NUL each, the details: a file's times, or a folder's names."""
    try:
        found = os.lstat(path)
        if stat.S_ISREG(found.st_mode):
            times = f"{found.st_mtime_ns} {found.st_ctime_ns}"
            return f"{FILE}\0{found.st_ino} {found.st_size} {times}"
        if stat.S_ISDIR(found.st_mode):
            return "\0".join([FOLDER, *(sorted(os.listdir(path)) if listed else ())])
        return f"link to {os.readlink(path)}" if stat.S_ISLNK(found.st_mode) else "device"
    except OSError:
        return ABSENT
