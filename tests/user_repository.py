"""A git repository of a user's own, whose Makefile builds history/kernel.c as mykernel.so."""

import shutil
import subprocess
from pathlib import Path

MAKEFILE = "mykernel.so: kernel.c Makefile\n\tcc -shared -fPIC -DCOST={cost} kernel.c -o $@\n"
QUICK = "--no-sweeps --sizes 1K --filter ^ragged/(giant|zipf)$"


def git(folder, *arguments):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", *author, *arguments], cwd=folder, text=True).strip()


class UserRepository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        shutil.copy(Path(__file__).parent / "history/kernel.c", folder)
        (folder / ".gitignore").write_text("*.so\n")
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *arguments):
        return git(self.folder, *arguments)

    def commit(self, cost, files=None):
        """Gives the new commit, whose plugin takes `cost` microseconds."""
        for name, text in {"Makefile": MAKEFILE.format(cost=cost), **(files or {})}.items():
            (self.folder / name).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "-m", f"Take {cost} microseconds")
        return self.git("rev-parse", "HEAD")
