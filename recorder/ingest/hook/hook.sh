#!/bin/sh
# stepreel's hook, written by `stepreel install`. It saves its input to the spool, and parses nothing.
# Arguments: agent, event, the agent's pid if known, and "catch-up" to have the spool taken in.

[ -e @PROGRAM@ ] || exit 1 # stepreel is gone, and nobody would empty the spool.
[ -e @PAUSED@ ] && exit 1
umask 077
set -C
spool=@SPOOL@
[ -d "$spool" ] || mkdir "$spool" || exit 1

case $3 in *[!0-9]*) pid= ;; *) pid=$3 ;; esac

# In a container the pid is another process's outside. When process 1 started tells the two apart.
space() { space=${20:+_${20}}; }
if [ -r /proc/1/stat ] && read -r space </proc/1/stat; then
    space ${space##*) }
    [ /proc/self -ef /proc/$$ ] || space=_unknown
else
    space=
fi
# Pids repeat, so count up to a free name. This costs less than starting mktemp.
n=0
until file=$spool/$1.$2.$pid.$$-$n$space && [ ! -e "$file" ] && true >"$file.part"; do
    [ -e "$file" ] || [ -e "$file.part" ] || exit 1
    n=$((n + 1))
done
cat >>"$file.part" && mv "$file.part" "$file" || exit 1

if [ "$4" = catch-up ] && cd /; then
    @CATCH_UP@ </dev/null >/dev/null 2>&1 &
fi
exit 0
