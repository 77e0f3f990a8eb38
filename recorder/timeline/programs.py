"""The programs and subcommands that a report may name, and what each does.

Those that run checks are in `checks.tools`.
"""

from recorder.model.steps import Verb
from recorder.timeline.checks.tools import BY_COMMAND, TASK_RUNNERS, TOOLS

_TABLE = {
    Verb.OPEN_PR: "gh pr create, gh pr new, glab mr create, glab mr new, hub pull-request, "
    "tea pr create, tea pulls create",
    Verb.MERGE_PR: "gh pr merge, glab mr merge",
    Verb.PUBLISH: "npm publish, pnpm publish, yarn publish, cargo publish, twine upload, "
    "uv publish, poetry publish, gem push, docker push, gh release create",
    Verb.INSTALL: "npm install, npm i, npm ci, npm add, npm update, pnpm install, pnpm i, "
    "pnpm add, yarn install, yarn add, bun install, bun add, pip install, pipx install, "
    "uv add, uv sync, uv pip install, uv tool install, poetry add, poetry install, "
    "conda install, cargo add, cargo install, go get, go install, go mod, bundle install, "
    "bundle add, gem install, composer install, composer require, mix deps.get, dotnet restore, "
    "dotnet add, apt install, apt-get install, dnf install, apk add, brew install",
    Verb.MIGRATE: "alembic upgrade, mix ecto.migrate, rails db:migrate, prisma migrate, "
    "manage.py migrate, artisan migrate",
    Verb.MERGE: "git merge, git rebase, git cherry-pick",
    Verb.PULL: "git pull, git fetch",
    Verb.CLONE: "git clone, gh repo clone",
    Verb.BRANCH: "git switch, git checkout, git branch, git worktree, gh pr checkout",
    Verb.QUERY: "psql, mysql, sqlite3, mongosh, redis-cli, duckdb",
    Verb.FETCH: "curl, wget, http",
    Verb.RUN: "python, node, ruby, php, perl, java, tsx, ts-node, bash, sh, zsh, pip, uv, poetry, "
    "cargo, cargo run, go, go run, mix, dotnet, dotnet run, bundle, rails, bazel, "
    "git, git stash, git reset, git restore, git revert, git tag, git init, gh, gh api, "
    "glab, docker, docker run, docker exec, docker compose, docker compose run, "
    "docker compose exec, docker compose up, docker logs, docker compose logs, npm view, npm ls, "
    "podman, kubectl, helm, terraform, "
    "terraform plan, aws, gcloud, az, ssh, scp, rsync, tar, zip, unzip, openssl, systemctl, "
    "kill, pkill, killall, tmux, patch, playwright, coverage, ffmpeg, ffprobe, magick, nc, ping, "
    "dig, open, xdg-open, gzip, gunzip, base64, brew, nix, elixir, iex, swift, zig, lua, pwsh, "
    "prisma, drizzle-kit, supabase, wrangler, vite, next, uvicorn, fly, netlify, firebase, "
    "journalctl, launchctl, osascript, adb, xcrun, jj, hg, claude, codex, gemini, opencode, code",
    Verb.DELETE: "rm, rmdir, git rm",
    Verb.ARRANGE: "mkdir, mv, cp, ln, touch, chmod, git mv",
    Verb.STAGE: "git add",
    Verb.VIEW_PR: "gh pr view, gh pr list, gh pr diff, gh pr status, glab mr view, glab mr list",
    Verb.VIEW_CI: "gh run, gh pr checks, glab ci",
    Verb.VIEW_ISSUE: "gh issue view, gh issue list, glab issue view, glab issue list",
    Verb.VIEW_CHANGES: "git status, git diff, diff, cmp",
    Verb.VIEW_HISTORY: "git log, git show, git blame, git reflog, git rev-list, git merge-base",
    Verb.SEARCH: "grep, egrep, rg, ag, ack, git grep",
    Verb.LIST: "ls, tree, find, fd, du, git ls-files, git ls-tree, stat, file, readlink, realpath",
    Verb.READ: "cat, head, tail, less, bat, nl, sed, awk, jq, yq, wc, xxd, od, hexdump, strings",
    Verb.INSPECT: "which, type, command, whereis, pwd, test, [, printenv, whoami, id, uname, "
    "hostname, date, ps, pgrep, lsof, ss, netstat, df, free, nproc, ruff rule, ruff config, "
    "ruff linter, ruff clean",
    Verb.PRINT: "echo, printf",
    Verb.WAIT: "sleep",
}
VERBS = {
    tuple(command.split()): verb
    for verb, commands in _TABLE.items()
    for command in commands.split(", ")
} | {tuple(command.split()): tool.verb for command, tool in BY_COMMAND.items()}

NAMES = frozenset(command[0] for command in VERBS)
PACKAGE_PROGRAMS = {"prisma", "tsx"}.union(*(tool.programs for tool in TOOLS if tool.is_npm_bin))
"""JavaScript's tools, which a package manager runs by their own name."""

ALIASES = {
    "py.test": "pytest",
    "gradlew": "gradle",
    "mvnw": "mvn",
    "gmake": "make",
    "bazelisk": "bazel",
    "docker-compose": "docker compose",
}

WRAPPERS = frozenset(
    tuple(wrapper.split())
    for wrapper in (
        "env, sudo, time, timeout, nice, nohup, exec, stdbuf, xvfb-run, xargs, npx, bunx, uvx, "
        "cross-env, uv run, poetry run, pipenv run, pdm run, hatch run, pixi run, conda run, "
        "pipx run, pnpm exec, pnpm dlx, npm exec, yarn dlx, bundle exec, mise exec, "
        "mise x, bun x, yarn exec, go tool, dotenv, direnv exec, caffeinate, gtimeout, "
        "corepack, volta run, fnm exec, asdf exec, doppler run, op run, infisical run, "
        "dotenvx run, devbox run, rye run, micromamba run, mamba run, npm x, pnpx, setsid, "
        "nix develop, rtk, rtk proxy, rtk test, rtk err"
    ).split(", ")
)
"""These only start the command that follows."""

PLUMBING = frozenset(
    "cd pushd popd export set unset source . eval true false sort uniq cut tr tee exit wait read "
    "basename dirname seq column break continue :".split()
)
"""These never name a command line, and run no tests."""

TASKS = {
    word: verb
    for verb, words in {
        Verb.TEST: "test tests spec specs e2e pytest jest vitest unittest",
        Verb.DEPLOY: "deploy",
        Verb.BUILD: "build compile package verify assemble",
        Verb.LINT: "lint eslint clippy ruff flake8 vet",
        Verb.TYPECHECK: "typecheck types type typing tsc mypy pyright",
        Verb.FORMAT: "format fmt prettier",
        Verb.MIGRATE: "migrate",
    }.items()
    for word in words.split()
}

NOT_THE_TASK = frozenset(
    "clean generate gen install setup seed watch dev serve server start stop up down list".split()
)
"""With one of these, a target such as `gen:types` or `test-setup` is for something else."""

GATES = frozenset("check checks ci validate quality precommit preflight gate qa all".split())
"""A target with such a name runs checks, and only its output tells which."""

INTERPRETERS = frozenset("python node bun deno ruby php perl java tsx ts-node bash sh zsh".split())
MAY_RUN_TESTS = {
    *TASK_RUNNERS,
    *INTERPRETERS,
    "coverage",
    "cargo",
    "cmake",
    "ninja",
    "meson",
    "rails",
}
"""These are test runs when their output has a runner's summary."""

ELSEWHERE = frozenset({"docker", "podman", "kubectl", "ssh"})
"""They run a command that stands somewhere among their arguments."""

OPTIONS_WITH_VALUE = frozenset(
    "-C -c -R -u -F --with --group --extra --python --project --package --directory --env-file "
    "--from --prefix --filter --workspace --cwd --dir --repo --git-dir --context --namespace "
    "--file --name --manifest-path --profile".split()
)

ONLY_ASKS = frozenset(
    "--help --version --dry-run --collect-only --co --markers --fixtures --listTests --list "
    "--list-tests -list --no-run --show-only --web --print-config --showConfig --init".split()
)
"""With one of these a program describes its work instead of doing it."""
