"""Files and git repositories."""

import json
import os
import subprocess


def git(folder, *arguments, **env):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    command = ["git", "-C", folder, *identity, "-c", "core.autocrlf=false", *arguments]
    done = subprocess.run(command, check=True, capture_output=True, env=os.environ | env)
    return done.stdout.decode().strip()


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        elif isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        else:
            path.write_text(json.dumps(content))


def commit(folder, files, message="work", **env):
    write(folder, files)
    if not (folder / ".git").exists():
        git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", message, **env)
    return git(folder, "rev-parse", "HEAD")
