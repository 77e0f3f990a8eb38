#!/bin/sh
# Runs tests/windows_tour.py with the Windows build of Python, under Wine.
#
# Usage: tests/wine.sh FOLDER
#
# It needs micromamba, uv, and Debian's wine, wine64, make, curl, gcc-mingw-w64-x86-64-win32 and
# libz-mingw-w64-dev. What it installs and builds stays in FOLDER, so that a second run is quick.
set -eu
project=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:?Name a folder for Wine and Python.}"
work=$(cd "$1" && pwd)
python=$work/python
windows() { printf 'Z:%s' "$1" | tr / '\\'; }

if [ ! -e "$work/ready" ]; then
    rm -rf "$python"
    micromamba create -qy --root-prefix "$work/conda" -p "$python" -c conda-forge \
        --platform win-64 python=3.12
    # Wine would take this folder for Lib.
    [ ! -d "$python/lib" ] || mv "$python/lib" "$python/lib-unused"
    # It calls a function that Wine 8 lacks.
    rm -f "$python/DLLs/_wmi.pyd"
    # Wheels that are built with Rust need ProcessPrng, which Wine 8 has under another name.
    printf 'LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' \
        >"$work/prng.def"
    x86_64-w64-mingw32-ld --shared -e 0 -o "$python/bcryptprimitives.dll" "$work/prng.def"
    touch "$work/ready"
fi
if [ ! -e "$python/git.exe" ]; then
    # It is built from Debian's source of git, without what only a network needs.
    package=$(apt-get download --print-uris git | cut -d"'" -f2)
    version=$(basename "$package" | sed 's/git_\([0-9.]*\).*/\1/')
    [ -d "$work/git-$version" ] ||
        curl -fsS "$(dirname "$package")/git_$version.orig.tar.xz" | tar -xJC "$work"
    # Here the names of headers are case-sensitive.
    sed -i -E 's/<(NTSecAPI|Psapi|tlHelp32)\.h>/\L&/' "$work/git-$version/wrapper.c" \
        "$work/git-$version"/compat/win32/*.c
    tools=x86_64-w64-mingw32
    make -s -j2 -C "$work/git-$version" git.exe uname_S=MINGW uname_M=x86_64 uname_R=3 \
        MSYSTEM=MINGW64 CC=$tools-gcc AR=$tools-ar RC="$tools-windres -O coff" CFLAGS=-O0 \
        LDFLAGS=-static NO_CURL=1 NO_EXPAT=1 NO_OPENSSL=1 NO_GETTEXT=1 NO_ICONV=1 USE_LIBPCRE= \
        USE_NED_ALLOCATOR= USE_GETTEXT_SCHEME= INTERNAL_QSORT=1
    cp "$work/git-$version/git.exe" "$python"
fi
uv pip install -q --python-platform x86_64-pc-windows-msvc --python-version 3.12 \
    --target "$python/Lib/site-packages" --reinstall-package stepreel "$project"

under_wine() {
    env -i HOME="$work" PATH=/usr/bin:/bin LANG=C.UTF-8 WINEPREFIX="$work/prefix" WINEDEBUG=-all \
        WINEDLLOVERRIDES='mscoree=;mshtml=' \
        WINEPATH="$(windows "$python");$(windows "$python/Library/bin")" wine "$@"
}
[ -d "$work/prefix" ] || under_wine winecfg -v win10
# Python under Wine needs pipes for all three streams.
{ true | under_wine "$python/python.exe" "$(windows "$project/tests/windows_tour.py")" 2>&1; } |
    tee "$work/log"
tail -n 1 "$work/log" | grep -q '^All of it works'
