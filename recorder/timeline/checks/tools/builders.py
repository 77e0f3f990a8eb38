"""Tools that build the work, and that commit, push or deploy it."""

from recorder.model.steps import Verb
from recorder.timeline.checks.tools.row import (
    CARGO_FINISHED,
    CARGO_OPTIONS,
    ELIXIR_ERROR,
    GO_ERROR,
    RUST_ERROR,
    Tool,
)


def _msbuild_errors(number: str) -> str:
    """MSBuild ends by counting its errors, in the system's language."""
    after = r"Error?\(s\)|Erreur\(s\)|Errores|Fehler|Hata|个错误|個錯誤|エラー"
    return rf"(?:{number} (?:{after})|(?:Errori|Ошибок|Liczba błędów): {number}|오류 {number}개)$"


ROWS = (
    # These build.
    Tool(
        "cargo build",
        Verb.BUILD,
        options=CARGO_OPTIONS,
        implies=("cargo check",),
        failed=RUST_ERROR,
        passed=CARGO_FINISHED,
    ),
    Tool("go build", Verb.BUILD, options={"-c": ""}, failed=GO_ERROR, only_asks="-n"),
    Tool("mix compile", Verb.BUILD, failed=ELIXIR_ERROR),
    Tool(
        "gcc",
        Verb.BUILD,
        failed={r"\S+:\d+(?::\d+)?: (?:fatal )?error: ": "cart.c:3:5: error: expected ';'"},
    ),
    Tool(
        "vite build",
        Verb.BUILD,
        is_npm_bin=True,
        failed={
            "error during build": "error during build:",
            "(?:[✗x] |error: )?Build (?:failed|FAILED)": "✗ Build failed in 120ms",
        },
        passed={"✓ built in": "✓ built in 1.20s"},
    ),
    Tool(
        "next build",
        Verb.BUILD,
        is_npm_bin=True,
        failed={
            "Failed to compile": "Failed to compile.",
            "Type error: ": "Type error: Cannot find name 'rate'.",
            "(?:> )?(?:Build error occurred|Error occurred prerendering)": "> Build error occurred",
        },
        # It says "Compiled successfully" before it checks types and renders the pages.
        passed={r"[○●ƒλ] +\((?:Static|SSG|Dynamic|Server)\)": "○  (Static)  prerendered"},
    ),
    Tool(
        "docker build",
        Verb.BUILD,
        options={"-t": "-o", "--tag": "-o"},
        failed={"ERROR: failed to (?:solve|build)": "ERROR: failed to solve: exit code: 1"},
        never_ran={"Cannot connect to the Docker daemon": "Cannot connect to the Docker daemon."},
    ),
    Tool(
        "ninja",
        Verb.BUILD,
        failed={"ninja: build stopped": "ninja: build stopped: failed."},
        only_asks="-n -t",
    ),
    Tool(
        "bazel build",
        Verb.BUILD,
        finds_root=True,
        failed={"FAILED: Build did NOT": "FAILED: Build did NOT complete successfully"},
        only_asks="--nobuild",
    ),
    Tool("astro build", Verb.BUILD, is_npm_bin=True),
    Tool(
        "webpack",
        Verb.BUILD,
        is_npm_bin=True,
        failed={r"webpack .*compiled with \d+ error": "webpack 5.9 compiled with 2 errors"},
        passed={"webpack .*compiled successfully": "webpack 5.9 compiled successfully in 90 ms"},
    ),
    Tool("esbuild", Verb.BUILD, is_javascript=True),
    Tool("tsup", Verb.BUILD, is_javascript=True),
    Tool(
        "bun build", Verb.BUILD, passed={r"Bundled \d+ modules? in ": "Bundled 23 modules in 2ms"}
    ),
    Tool("clang", Verb.BUILD),
    Tool("cmake", Verb.BUILD),
    Tool("docker compose build", Verb.BUILD),
    Tool(
        "dotnet build",
        Verb.BUILD,
        failed={
            r".*: error (?:CS|MSB|NU|FS)\d+: ": "Cart.cs(3,5): error CS1002: ; expected",
            _msbuild_errors(r"[1-9]\d*"): "2 Erreur(s)",
        },
        passed={"Build succeeded": "Build succeeded.", _msbuild_errors("0"): "0 Erro(s)"},
    ),
    Tool("flutter build", Verb.BUILD),
    Tool("g++", Verb.BUILD),
    Tool("hugo", Verb.BUILD, reads_documents=True, only_asks="new config env list mod server"),
    Tool("javac", Verb.BUILD),
    Tool("meson", Verb.BUILD),
    Tool("mix deps.compile", Verb.BUILD),
    Tool("mkdocs build", Verb.BUILD, reads_documents=True),
    Tool("ng build", Verb.BUILD),
    Tool("nuxt build", Verb.BUILD),
    Tool("poetry build", Verb.BUILD),
    Tool("rollup", Verb.BUILD),
    Tool("rustc", Verb.BUILD),
    Tool("sphinx-build", Verb.BUILD, reads_documents=True),
    Tool("swift build", Verb.BUILD),
    Tool("uv build", Verb.BUILD),
    Tool(
        "xcodebuild",
        Verb.BUILD,
        only_asks="-version -showsdks -showdestinations -showBuildSettings",
    ),
    Tool("zig build", Verb.BUILD),
    # These deliver the work.
    Tool(
        "git commit",
        Verb.COMMIT,
        failed={
            r"husky - \S+ (?:script|hook) (?:failed|exited)": "husky - pre-commit script failed",
            "- hook id: ": "- hook id: ruff",
            "fatal: failed to write commit": "fatal: failed to write commit object",
            "error: gpg failed": "error: gpg failed to sign the data",
            "Author identity unknown": "Author identity unknown",
            "Aborting commit": "Aborting commit due to empty commit message.",
        },
        passed={r"\[[^\]\n]+ [0-9a-f]{7,}\] ": "[main 1a2b3c4] Round half up"},
    ),
    Tool(
        "git push",
        Verb.PUSH,
        failed={
            r"! \[(?:remote )?rejected\]": "! [rejected]  main -> main (fetch first)",
            "error: failed to push": "error: failed to push some refs",
            "remote: Permission to ": "remote: Permission to example/shop.git denied.",
            "fatal: Could not read from remote": "fatal: Could not read from remote repository.",
            "fatal: unable to access": "fatal: unable to access 'https://example.com/shop.git/'",
            "fatal: Authentication failed": "fatal: Authentication failed",
            r"fatal: The current branch \S+ has no upstream": (
                "fatal: The current branch fix has no upstream branch."
            ),
            "fatal: No configured push": "fatal: No configured push destination.",
            "fatal: could not read Username": "fatal: could not read Username",
        },
        passed={
            # A fetch prints the same lines, but they end in a remote's branch.
            r"(?:\+? ?[0-9a-f]{7,}\.{2,3}[0-9a-f]{7,}|\* \[new \w+\])"
            r" +\S+ +-> (?!origin/|upstream/)": "1a2b3c4..5d6e7f8  main -> main",
            "Everything up-to-date": "Everything up-to-date",
        },
    ),
    Tool("hg commit", Verb.COMMIT),
    Tool("jj commit", Verb.COMMIT),
    Tool("hg push", Verb.PUSH),
    Tool(
        "firebase deploy",
        Verb.DEPLOY,
        failed={r"(?i:.*\bdeploy(?:ment)? (?:has )?failed)": "Functions deploy failed."},
        passed={r"(?i:.*\bdeploy(?:ment)? complete)": "✔  Deploy complete!"},
    ),
    Tool(
        "terraform apply",
        Verb.DEPLOY,
        failed={"Error: ": "Error: creating the bucket"},
        passed={r"(?i:.*\bapply complete)": "Apply complete! Resources: 1 added."},
    ),
    Tool(
        "wrangler deploy",
        Verb.DEPLOY,
        is_npm_bin=True,
        failed={r"✘ \[ERROR\]": "✘ [ERROR] A request to the API failed."},
    ),
    Tool("wrangler pages deploy", Verb.DEPLOY, is_npm_bin=True),
    Tool("vercel", Verb.DEPLOY, is_npm_bin=True),
    Tool("vercel deploy", Verb.DEPLOY, is_npm_bin=True),
    Tool("ansible-playbook", Verb.DEPLOY),
    Tool("cap deploy", Verb.DEPLOY),
    Tool("cdk deploy", Verb.DEPLOY),
    Tool("eas deploy", Verb.DEPLOY),
    Tool("fly deploy", Verb.DEPLOY),
    Tool("flyctl deploy", Verb.DEPLOY),
    Tool("gcloud app deploy", Verb.DEPLOY),
    Tool("gcloud functions deploy", Verb.DEPLOY),
    Tool("gcloud run deploy", Verb.DEPLOY),
    Tool("helm install", Verb.DEPLOY),
    Tool("helm upgrade", Verb.DEPLOY),
    Tool("kamal deploy", Verb.DEPLOY),
    Tool("kubectl apply", Verb.DEPLOY),
    Tool("kubectl rollout status", Verb.DEPLOY),
    Tool("netlify deploy", Verb.DEPLOY),
    Tool("pulumi up", Verb.DEPLOY),
    Tool("railway up", Verb.DEPLOY),
    Tool("sam deploy", Verb.DEPLOY),
    Tool("serverless deploy", Verb.DEPLOY),
    Tool("sls deploy", Verb.DEPLOY),
    Tool("sst deploy", Verb.DEPLOY),
    Tool("supabase functions deploy", Verb.DEPLOY),
    Tool("tofu apply", Verb.DEPLOY),
)
