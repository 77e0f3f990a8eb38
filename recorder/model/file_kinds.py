"""What kind of file a path is, by its name alone."""

import posixpath
import re
from collections import Counter
from functools import lru_cache

_LANGUAGES = {
    "Python": "py pyi pyx",
    "TypeScript": "ts tsx mts cts",
    "JavaScript": "js jsx mjs cjs",
    "Go": "go",
    "Rust": "rs",
    "Java": "java",
    "Kotlin": "kt kts",
    "Swift": "swift",
    "C": "c h",
    "C++": "cc cpp cxx hpp hh cu",
    "C#": "cs razor cshtml",
    "F#": "fs",
    "Objective-C": "m mm",
    "Ruby": "rb erb rake",
    "PHP": "php",
    "Elixir": "ex exs heex",
    "Erlang": "erl",
    "Scala": "scala",
    "Clojure": "clj cljs",
    "Haskell": "hs",
    "OCaml": "ml mli",
    "Dart": "dart",
    "Lua": "lua",
    "Perl": "pl pm",
    "R": "r",
    "Julia": "jl",
    "Zig": "zig",
    "Solidity": "sol",
    "Vue": "vue",
    "Svelte": "svelte",
    "Astro": "astro",
    "CSS": "css scss sass less",
    "SQL": "sql",
    "GraphQL": "graphql gql",
    "Protobuf": "proto",
    "Prisma": "prisma",
    "shell": "sh bash zsh fish",
    "PowerShell": "ps1",
}
_OTHERS = {
    "Markdown": "md mdx mdc",
    "text": "txt rst adoc tex log",
    "HTML": "html htm",
    "YAML": "yml yaml",
    "JSON": "json jsonc jsonl json5",
    "TOML": "toml",
    "XML": "xml plist",
    "CSV": "csv tsv",
    "Terraform": "tf tfvars hcl",
    "config": "ini cfg conf env properties nix",
    "image": "png jpg jpeg gif svg webp",
    "PDF": "pdf",
    "notebook": "ipynb",
}
_KINDS = {
    f".{extension}": kind
    for kind, extensions in (_LANGUAGES | _OTHERS).items()
    for extension in extensions.split()
}
_CONVENTIONAL = frozenset(
    """
    readme.md readme readme.rst changelog.md contributing.md license license.md security.md
    agents.md claude.md gemini.md skill.md codeowners makefile justfile dockerfile containerfile
    procfile rakefile gemfile gemfile.lock cmakelists.txt taskfile.yml compose.yaml compose.yml
    docker-compose.yml docker-compose.yaml .dockerignore .gitignore .gitattributes .editorconfig
    .gitlab-ci.yml ci.yml ci.yaml dependabot.yml .pre-commit-config.yaml package.json
    package-lock.json pnpm-lock.yaml pnpm-workspace.yaml yarn.lock bun.lock tsconfig.json
    jsconfig.json deno.json biome.json turbo.json nx.json vercel.json .prettierrc .eslintrc.json
    .npmrc .nvmrc .env.example pyproject.toml setup.cfg requirements.txt tox.ini pytest.ini uv.lock
    poetry.lock cargo.toml cargo.lock go.mod go.sum .golangci.yml pom.xml build.gradle
    settings.gradle composer.json mix.lock pubspec.yaml mise.toml flake.nix index.html openapi.yaml
    openapi.json mkdocs.yml fly.toml wrangler.toml netlify.toml main.tf
    """.split()
)
_CONVENTIONAL_CODE = frozenset(
    """
    __init__.py __main__.py main.py conftest.py setup.py manage.py noxfile.py main.go main.rs lib.rs
    mod.rs build.rs main.c main.cpp index.ts index.tsx index.js index.jsx main.ts main.tsx main.js
    app.tsx app.jsx app.vue layout.tsx page.tsx route.ts +page.svelte +layout.svelte +page.server.ts
    +server.ts globals.css index.css schema.prisma schema.sql mix.exs build.gradle.kts program.cs
    vite.config.ts vite.config.js vitest.config.ts jest.config.js jest.config.ts next.config.js
    next.config.ts next.config.mjs eslint.config.js eslint.config.mjs tailwind.config.js
    tailwind.config.ts playwright.config.ts webpack.config.js svelte.config.js
    """.split()
)
_FOLDERS = frozenset(
    """
    src lib app apps bin cmd cli pkg internal packages crates include test tests __tests__ spec e2e
    unit integration fixtures testdata doc docs examples scripts tools config configs static public
    assets styles templates components hooks pages routes views models controllers services utils
    types api server client frontend backend web ui db migrations main java resources .github
    workflows .vscode .devcontainer .claude
    """.split()
)
_DEPENDENCIES = re.compile(
    r"package(?:-lock)?\.json|.*\.lock|pnpm-lock\.yaml|go\.(?:mod|sum)|requirements.*\.txt"
    r"|cargo\.toml|pyproject\.toml|gemfile|pom\.xml|composer\.json"
)
_TEST = re.compile(
    r"(?:^|/)(?:tests?|__tests__|spec|e2e)/|(?:^|/)test_|[._](?:test|spec)s?\.|[a-z]Tests?\.\w+$"
    r"|(?:^|/)(?:conftest|tests?)\.\w+$|\.Tests?/"
)
_TEST_SETTINGS = re.compile(
    r"(?:jest|vitest|playwright|karma)\.conf(?:ig)?\.\w+|\.mocharc.*|\.rspec|phpunit\.xml.*"
    r"|conftest\.py|(?:pytest|tox)\.ini|setup\.cfg|pyproject\.toml|package\.json|bunfig\.toml"
)
_NOT_PROSE = re.compile(
    r"(?:^|/)(?:testdata|fixtures?|__snapshots__)/(?!readme)"
    r"|(?:^|/)(?:(?:tests?|requirements)/.*|(?:[\w-]*requirements|constraints|cmakelists)[^/]*)\.txt$"
)
_NOTICE = re.compile(r"(?:^|/)(?:licen[cs]e|copying|notice|authors|readme|changelog|codeowners)$")
_GENERATED = re.compile(
    r"(?:^|/)(?:node_modules|__pycache__|\.venv|venv|\.tox|\.nox|\.next|\.nuxt|\.turbo|\.output"
    r"|\.svelte-kit|\.gradle|\.[\w-]*cache|\.nyc_output|htmlcov|test-results|playwright-report"
    r"|[^/]*\.egg-info|\.terraform|\.vite|\.astro|\.wrangler|\.DS_Store|\.coverage"
    r"|(?:\w+-)?dist|(?:obj|bin)/(?:Debug|Release))(?:/|$)"
    r"|\.(?:pyc|log|out|tsbuildinfo|pid|swp)$"
)
_OUTPUT_FOLDERS = frozenset("build _build out target coverage obj tmp temp .tmp logs".split())
_SPOKEN_WITH_A_VOWEL = re.compile(r"[AEIOaeio]|(?:HTML|XML|SQL|R|F#) ")


@lru_cache(maxsize=1024)
def kind_of(path: str) -> str:
    """Such as "Python" or "YAML", or "" for one that we do not know."""
    return _KINDS.get(posixpath.splitext(path)[1].lower(), "")


def is_code(path: str) -> bool:
    return kind_of(path) in _LANGUAGES


def is_conventional(path: str) -> bool:
    name = posixpath.basename(path)
    return name.isascii() and (name.lower() in _CONVENTIONAL or name.lower() in _CONVENTIONAL_CODE)


def is_conventional_folder(name: str) -> bool:
    return name in _FOLDERS


def lists_dependencies(path: str) -> bool:
    return bool(_DEPENDENCIES.fullmatch(posixpath.basename(path).lower()))


def is_configuration(path: str) -> bool:
    is_setting = kind_of(path) in ("YAML", "TOML", "config", "Terraform") or ".config." in path
    return is_setting or (is_conventional(path) and not (is_code(path) or is_document(path)))


@lru_cache(maxsize=1024)
def is_test(path: str) -> bool:
    return is_code(path) and bool(_TEST.search(path))


def picks_tests(path: str) -> bool:
    """Whether a test runner reads from it which tests to run."""
    return bool(_TEST_SETTINGS.fullmatch(posixpath.basename(path)))


def is_document(path: str) -> bool:
    return kind_of(path) in ("Markdown", "text")


def is_documentation(path: str) -> bool:
    """Unlike `is_document`, it leaves out text that a build or a test reads."""
    path = path.lower()
    is_picture = kind_of(path) in ("image", "PDF") and bool(re.search(r"(?:^|/)docs?/", path))
    is_prose = is_document(path) or is_picture or bool(_NOTICE.search(path))
    return is_prose and not _NOT_PROSE.search(path)


@lru_cache(maxsize=1024)
def is_generated(path: str) -> bool:
    """Whether it is a cache, a log or a build's output, which a tool can make again."""
    folders = path.rstrip("/*").split("/")
    # Below the top, such a name can also be a package of the project's own.
    is_output = folders[-1] in _OUTPUT_FOLDERS or (
        folders[0] in _OUTPUT_FOLDERS and not (folders[0] == "build" and is_code(path))
    )
    return is_output or bool(_GENERATED.search(path))


def described(paths: list[str]) -> str:
    """Such as "a YAML file", "3 Go test files", "5 Go and SQL files" or "14 files"."""
    kinds = [kind for kind, _ in Counter(map(kind_of, paths)).most_common()]
    kind = " and ".join(kinds) if len(kinds) <= 2 and all(kinds) else ""
    noun = " ".join(filter(None, [kind, "test" if all(map(is_test, paths)) else "", "file"]))
    if len(paths) > 1:
        return f"{len(paths):,} {noun}s"
    return f"{'an' if _SPOKEN_WITH_A_VOWEL.match(noun) else 'a'} {noun}"
