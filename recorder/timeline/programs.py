"""The programs and subcommands that a report may name, and what each does."""

from recorder.model import Verb

_TABLE = {
    Verb.OPEN_PR: "gh pr create, gh pr new, glab mr create, glab mr new, hub pull-request, "
    "tea pr create, tea pulls create",
    Verb.DEPLOY: "vercel, vercel deploy, netlify deploy, fly deploy, flyctl deploy, "
    "wrangler deploy, wrangler pages deploy, firebase deploy, serverless deploy, cdk deploy, "
    "sam deploy, railway up, kamal deploy, gcloud run deploy, gcloud app deploy, "
    "gcloud functions deploy, kubectl apply, helm install, helm upgrade, terraform apply, "
    "tofu apply, pulumi up",
    Verb.TEST: "pytest, unittest, jest, vitest, mocha, ava, rspec, phpunit, pest, ctest, prove, "
    "bats, gotestsum, go test, cargo test, cargo nextest, bun test, deno test, mix test, "
    "dotnet test, swift test, flutter test, dart test, playwright test, cypress run, rails test, "
    "hatch test, bazel test, zig test, manage.py test, artisan test, npm t",
    Verb.MERGE_PR: "gh pr merge, glab mr merge",
    Verb.PUBLISH: "npm publish, pnpm publish, yarn publish, cargo publish, twine upload, "
    "uv publish, poetry publish, gem push, docker push, gh release create",
    Verb.COMMIT: "git commit, jj commit, hg commit",
    Verb.PUSH: "git push, hg push",
    Verb.INSTALL: "npm install, npm i, npm ci, npm add, npm update, pnpm install, pnpm i, "
    "pnpm add, yarn install, yarn add, bun install, bun add, pip install, pipx install, "
    "uv add, uv sync, uv pip install, uv tool install, poetry add, poetry install, "
    "conda install, cargo add, cargo install, go get, go install, go mod, bundle install, "
    "bundle add, gem install, composer install, composer require, mix deps.get, dotnet restore, "
    "dotnet add, apt install, apt-get install, dnf install, apk add, brew install",
    Verb.MIGRATE: "alembic upgrade, mix ecto.migrate, rails db:migrate, prisma migrate, "
    "manage.py migrate, artisan migrate",
    Verb.BUILD: "cargo build, go build, mix compile, mix deps.compile, dotnet build, swift build, "
    "docker build, docker compose build, vite build, next build, uv build, poetry build, "
    "bazel build, zig build, cmake, ninja, meson, gcc, g++, clang, javac, rustc, webpack, "
    "esbuild, xcodebuild",
    Verb.LINT: "ruff, ruff check, eslint, flake8, pylint, biome, rubocop, shellcheck, "
    "golangci-lint, go vet, cargo clippy, mix credo, pre-commit, stylelint",
    Verb.TYPECHECK: "mypy, pyright, tsc, cargo check, phpstan, mix dialyzer",
    Verb.FORMAT: "ruff format, black, isort, prettier, gofmt, go fmt, cargo fmt, rustfmt, "
    "mix format, clang-format, dotnet format, terraform fmt",
    Verb.MERGE: "git merge, git rebase, git cherry-pick",
    Verb.PULL: "git pull, git fetch",
    Verb.CLONE: "git clone, gh repo clone",
    Verb.BRANCH: "git switch, git checkout, git branch, git worktree, gh pr checkout",
    Verb.QUERY: "psql, mysql, sqlite3, mongosh, redis-cli, duckdb",
    Verb.FETCH: "curl, wget, http",
    Verb.RUN: "python, node, deno, bun, ruby, php, perl, java, tsx, ts-node, bash, sh, zsh, "
    "npm, pnpm, yarn, pip, uv, poetry, tox, nox, cargo, cargo run, go, go run, mix, dotnet, "
    "dotnet run, bundle, rails, composer, make, just, task, rake, mvn, gradle, sbt, turbo, nx, "
    "git, git stash, git reset, git restore, git revert, git tag, git init, gh, gh api, gh issue, "
    "glab, docker, docker run, docker exec, docker compose, docker compose run, "
    "docker compose exec, docker compose up, docker logs, docker compose logs, npm view, npm ls, "
    "podman, kubectl, helm, terraform, "
    "terraform plan, aws, gcloud, az, ssh, scp, rsync, tar, zip, unzip, openssl, systemctl, "
    "kill, pkill, ps, lsof, tmux, patch, playwright, coverage",
    Verb.DELETE: "rm, rmdir, git rm",
    Verb.ARRANGE: "mkdir, mv, cp, ln, touch, chmod, git mv",
    Verb.STAGE: "git add",
    Verb.VIEW_PR: "gh pr view, gh pr list, gh pr diff, gh pr status, glab mr view, glab mr list",
    Verb.VIEW_CI: "gh run, gh pr checks, glab ci",
    Verb.VIEW_CHANGES: "git status, git diff, diff",
    Verb.VIEW_HISTORY: "git log, git show, git blame",
    Verb.SEARCH: "grep, egrep, rg, ag, ack, git grep",
    Verb.LIST: "ls, tree, find, fd, du, git ls-files",
    Verb.READ: "cat, head, tail, less, bat, nl, sed, awk, jq, wc",
    Verb.WAIT: "sleep",
}

VERBS = {
    tuple(command.split()): verb
    for verb, commands in _TABLE.items()
    for command in commands.split(", ")
}

ALIASES = {"py.test": "pytest", "gradlew": "gradle", "mvnw": "mvn", "gmake": "make"}

WRAPPERS = frozenset(
    tuple(wrapper.split())
    for wrapper in (
        "env, sudo, time, timeout, nice, nohup, exec, stdbuf, xvfb-run, xargs, npx, bunx, uvx, "
        "cross-env, uv run, poetry run, pipenv run, pdm run, hatch run, pixi run, conda run, "
        "pipx run, pnpm exec, pnpm dlx, npm exec, yarn dlx, bundle exec, mise exec"
    ).split(", ")
)
"""These only start the command that follows."""

PLUMBING = frozenset(
    "cd pushd popd echo printf export set unset source . true false test [ pwd which command "
    "type sort uniq cut tr tee date exit wait read".split()
)
"""These never name a command line, and run no tests."""

TASK_RUNNERS = frozenset(
    "npm pnpm yarn bun composer make just task rake mvn gradle sbt turbo nx".split()
)
"""Their targets are the project's own words, so a report names only what a target is for."""

TASKS = {
    "test": Verb.TEST,
    "tests": Verb.TEST,
    "spec": Verb.TEST,
    "deploy": Verb.DEPLOY,
    "build": Verb.BUILD,
    "compile": Verb.BUILD,
    "package": Verb.BUILD,
    "verify": Verb.BUILD,
    "lint": Verb.LINT,
    "typecheck": Verb.TYPECHECK,
    "format": Verb.FORMAT,
    "fmt": Verb.FORMAT,
    "migrate": Verb.MIGRATE,
}

INTERPRETERS = frozenset("python node deno ruby php perl java tsx ts-node bash sh zsh".split())

MAY_RUN_TESTS = (
    TASK_RUNNERS | INTERPRETERS | {"tox", "nox", "coverage", "cmake", "ninja", "meson", "rails"}
)
"""These are test runs when their output has a runner's summary."""

ELSEWHERE = frozenset({"docker", "podman", "kubectl", "ssh"})
"""They run a command that stands somewhere among their arguments."""

OPTIONS_WITH_VALUE = frozenset(
    "-C -c -R -u -F --with --group --extra --python --project --package --directory --env-file "
    "--from --prefix --filter --workspace --cwd --dir --repo --git-dir --context --namespace "
    "--file --name".split()
)

ONLY_ASKS = frozenset(
    "--help --version --dry-run --collect-only --co --markers --fixtures --listTests --list "
    "--list-tests -list --no-run --show-only --web".split()
)
"""With one of these a program describes its work instead of doing it."""
