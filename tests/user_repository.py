"""A git repository of a user's own, whose Makefile builds history/kernel.c as mykernel.so."""

import shutil
import subprocess
from pathlib import Path

MAKEFILE = """mykernel.so: kernel.c Makefile
\tcc -shared -fPIC -DCOST={cost} -DCOMMIT={number} kernel.c -o $@
"""
QUICK = "--no-sweeps --sizes 1K --filter ^ragged/(giant|zipf)$"


def git(folder, *arguments):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", *author, *arguments], cwd=folder, text=True).strip()


class UserRepository:
    def __init__(self, folder):
        self.folder, self.commit_count = folder, 0
        folder.mkdir()
        shutil.copy(Path(__file__).parent / "history/kernel.c", folder)
        (folder / ".gitignore").write_text("*.so\n")
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *arguments):
        return git(self.folder, *arguments)

    def commit(self, cost, files=None):
        """Gives the new commit, whose plugin takes `cost` microseconds."""
        self.commit_count += 1
        makefile = MAKEFILE.format(cost=cost, number=self.commit_count)
        for name, text in {"Makefile": makefile, **(files or {})}.items():
            (self.folder / name).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--quiet", "-m", f"Take {cost} microseconds")
        return self.git("rev-parse", "HEAD")
