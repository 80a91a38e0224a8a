#!/bin/sh
# Finds the project's `nightward` and runs `nightward mcp` or `nightward hook`.
# Claude Code is seldom started inside the project's virtualenv, so the PATH is not enough.

# A program that came with the clone is not one that the user installed, so it is passed over.
# The disks of macOS and Windows ignore case, so git must too. Scripts/ is Windows's bin/.
installed_in() {
    for bin in .venv/bin .venv/Scripts venv/bin venv/Scripts node_modules/.bin; do
        if [ -x "$1/$bin/nightward" ] && [ -z "$(git -C "$1" ls-files -- ":(icase)${bin%/*}" 2>/dev/null)" ]; then
            printf '%s\n' "$1/$bin/nightward"
            return 0
        fi
    done
    return 1
}

find_program() {
    project=${CLAUDE_PROJECT_DIR:-$PWD}
    installed_in "$project" && return
    top=$(git -C "$project" rev-parse --show-toplevel 2>/dev/null) && installed_in "$top" && return
    command -v nightward
}

program=${NIGHTWARD_PROGRAM:-$(find_program)}

if [ "$1" = hook ]; then
    # The plugin is on in every project, also in those that do not use nightward.
    [ -n "$program" ] || exit 0
    "$program" hook && exit 0
    # nightward 0.3.4 exits 2 for a command that it lacks, and 2 would block every tool call.
    echo "nightward: the hooks are off, because $program failed; they need nightward-gate" >&2
    exit 1
fi

if [ -z "$program" ]; then
    echo "error: nightward was not found in .venv, venv, node_modules or on the PATH" >&2
    echo "hint: install nightward-gate in the project, or name the program in NIGHTWARD_PROGRAM" >&2
    exit 1
fi
exec "$program" "$@"
