"""What kind of file a path is, by its name alone."""

import posixpath
import re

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
_TEST = re.compile(
    r"(?:^|/)(?:tests?|__tests__|spec|e2e)/|(?:^|/)test_|[._](?:test|spec)s?\.|[a-z]Tests?\.\w+$"
)
_SPOKEN_WITH_A_VOWEL = re.compile(r"[AEIOaeio]|(?:HTML|XML|SQL|R|F#) ")


def kind_of(path: str) -> str:
    """Such as "Python" or "YAML", or "" for one that we do not know."""
    return _KINDS.get(posixpath.splitext(path)[1].lower(), "")


def is_code(path: str) -> bool:
    return kind_of(path) in _LANGUAGES


def is_conventional(path: str) -> bool:
    return posixpath.basename(path).lower() in _CONVENTIONAL


def is_test(path: str) -> bool:
    return is_code(path) and bool(_TEST.search(path))


def is_document(path: str) -> bool:
    return kind_of(path) in ("Markdown", "text")


def described(paths: list[str]) -> str:
    """Such as "a YAML file", "3 Go files" or "14 files"."""
    kinds = set(map(kind_of, paths))
    noun = f"{kinds.pop() if len(kinds) == 1 else ''} file".strip()
    if len(paths) > 1:
        return f"{len(paths):,} {noun}s"
    return f"{'an' if _SPOKEN_WITH_A_VOWEL.match(noun) else 'a'} {noun}"
