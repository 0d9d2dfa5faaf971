"""Opens a revmux round and runs it. Usage: revmux_round.py BASE HEAD PROGRAM [OPTION...]"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def main() -> None:
    base, head, program, *options = sys.argv[1:]
    # Earlier rounds feed later prompts, so each review has a task of its own.
    task = ["--task", "change", "--run", "first", "--tasks-dir", tempfile.mkdtemp()]
    opened = subprocess.run([program, "new", *task], stdout=subprocess.PIPE)
    if opened.returncode:
        sys.exit(2)  # 1 would mean that there are findings
    scope = f"Review the commits from {base} to {head}.\n\nTo see them: git diff {base} {head}\n"
    Path(json.loads(opened.stdout)["scope"]).write_text(scope)
    os.execvp(program, [program, *task, "--workdir", os.getcwd(), *options])


if __name__ == "__main__":
    main()
