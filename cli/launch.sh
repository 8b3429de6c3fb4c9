#!/bin/sh
# Start one of hookrack's scripts:  sh launch.sh SCRIPT [ARGUMENT...]
# SCRIPT is a full path, as in an entry, or a path in the hookrack folder, as in a skill.
#
# This file only finds a Python that works, and wiring/start.py does the rest. It uses no other program,
# because an app that was started from a desktop may have next to nothing on its PATH.

case $0 in
/* | ?:*) start=${0%launch.sh}wiring/start.py ;;
*) start=$PWD/${0%launch.sh}wiring/start.py ;;
esac
unset PYTHONHOME
remembered=
{ IFS= read -r remembered <"${CLAUDE_CONFIG_DIR:-$HOME/.claude}/state/hookrack/programs/python"; } 2>/dev/null

# Sets $python if these words start Python 3.11 or newer. No project's version file applies in /.
works() {
    answer=$(cd / && "$@" -I -S "$start" --check </dev/null 2>/dev/null)
    case $answer in "works "*) python=${answer#works } ;; *) return 1 ;; esac
}

search() {
    data=${XDG_DATA_HOME:-$HOME/.local/share}
    folders=/opt/homebrew/bin:/usr/local/bin:$HOME/.local/bin:/usr/bin:$PATH:$HOME/.cargo/bin
    IFS=:
    set -f
    set -- $folders
    set +f
    set -- "${UV_PYTHON_INSTALL_DIR:-$data/uv/python}"/*/bin "$@" "$HOME"/.pyenv/versions/3.*/bin
    # Numbered names come first: on a Mac, a plain python3 may only offer to install the developer tools.
    for name in 'python3.[1-9][0-9]' python3 python; do
        for folder; do
            case $folder in /*) ;; *) continue ;; esac
            for program in "$folder"/$name; do
                [ -x "$program" ] && works "$program" && return
            done
        done
    done
    for folder; do # uv can download one
        case $folder in /*) ;; *) continue ;; esac
        [ -x "$folder/uv" ] && works "$folder/uv" run --no-project --no-config --no-env-file --python '>=3.11' python && return
    done
    echo "hookrack: found no Python 3.11 or newer. Install one, for example with: uv python install" >&2
    exit 1
}

# An entry saves the time of a check: only after a failure does it ask whether Python was the cause.
status=
case $1 in /* | ?:*)
    if [ -x "$remembered" ]; then
        "$remembered" -I -S "$start" "$@" && exit
        status=$?
    fi
    ;;
esac
if [ -x "$remembered" ] && works "$remembered"; then
    [ -z "$status" ] || exit "$status"
else
    search
fi
exec "$python" -I -S "$start" "$@"
