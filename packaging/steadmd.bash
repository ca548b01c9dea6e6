# shellcheck shell=bash
# Bash completion for steadmd. Options come from the program's own --help.

_steadmd_words() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$word")
}

# Folders, and the files that match the pattern.
_steadmd_paths() {
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -d -- "$word"; compgen -f -X "!$1" -- "$word")
}

_steadmd_faults() {
    compopt -o nospace 2>/dev/null
    _steadmd_words "kill-task: kill-host: freeze-host: slow-host:"
}

_steadmd() {
    local program=${1/#\~/$HOME} word=${2#=} before=$3 command=${COMP_WORDS[1]}
    COMPREPLY=()
    if [ "$COMP_CWORD" = 1 ]; then
        _steadmd_words "run check status stop inject migrate add-host drain verify view report doctor init schema
            --help --version"
        return
    fi

    [ "$before" != = ] || before=${COMP_WORDS[COMP_CWORD - 2]}
    case $before in
    --out) _steadmd_paths '' ;;
    --hostfile) _steadmd_paths '*' ;;
    --simd) _steadmd_words "scalar avx2 avx512" ;;
    --balance) _steadmd_words "on off" ;;
    --inject) _steadmd_faults ;;
    --tasks | --local-hosts | --checkpoint-every | --max-time | --chaos | --verify | --port) ;;
    *)
        case $command:$COMP_CWORD:$word in
        *:*:-* | doctor:*)
            _steadmd_words "$("$program" "$command" --help 2>/dev/null | grep -oE '^ +(-., )?--[a-z-]+' | grep -o -- '--.*')"
            ;;
        run:* | check:*) _steadmd_paths '*.y*ml' ;;
        init:2:*) _steadmd_words "$("$program" init --help 2>/dev/null | sed -n 's/^  \([a-z][a-z0-9-]*\)  .*/\1/p')" ;;
        inject:3:*) _steadmd_faults ;;
        init:* | schema:* | migrate:[3-9]:* | drain:3:* | add-host:3:*) ;;
        *) _steadmd_paths '' ;;
        esac
        ;;
    esac
}

complete -F _steadmd steadmd
