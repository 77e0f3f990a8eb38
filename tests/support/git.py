"""Real repositories."""

import subprocess

from tests.support import needs


def git(folder, *arguments):
    command = [needs.program("git"), "-c", "user.name=Sam", "-c", "user.email=sam@example.com"]
    subprocess.run([*command, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def repository(folder):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Begin")
    return folder


def repository_with_worktree(folder, worktree):
    git(repository(folder), "worktree", "add", "--detach", worktree)
    return worktree
