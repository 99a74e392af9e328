# Completion for jittop. Commands, options and processes come from jittop itself.
# shellcheck shell=bash

_jittop_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "${COMP_WORDS[COMP_CWORD]#=}")
}

_jittop_offer_files() {
    compopt -o filenames 2>/dev/null
    _jittop_offer "${1:--f}"
}

_jittop() {
    local program=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
    local commands="run env list report record replay diff serve" command="" i
    COMPREPLY=()
    ((COMP_CWORD > 1)) && [[ " $commands " == *" ${COMP_WORDS[1]} "* ]] && command=${COMP_WORDS[1]}
    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}

    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ $command == run && ${COMP_WORDS[i]} == -- ]]; then
            if ((i + 1 == COMP_CWORD)); then _jittop_offer -c; else _jittop_offer_files; fi
            return
        fi
    done

    case $command:$before in
    env:--format | env:-f) _jittop_offer -W "shell plain" ;;
    diff:--format | diff:-f) _jittop_offer -W "text json markdown html" ;;
    *:--format | *:-f) _jittop_offer -W "text json csv prometheus markdown html folded pprof" ;;
    *:--sort) _jittop_offer -W "name cpu size count average live share rate" ;;
    *:--output | *:-o | *:--record) _jittop_offer_files ;;
    *:--source) _jittop_offer_files -d ;;
    *:--cpu | *:--duration | *:-d | *:--interval | *:-i | *:--filter | *:--fail-over | *:--listen) ;;
    *:--own | *:--from | *:--to | *:--function) ;;
    *)
        if [[ $word == -* ]]; then
            _jittop_offer -W "$("$program" ${command:+"$command"} --help | awk -F '[ ,]+' '/^  --/ { print $2 }')"
            return
        fi
        ((COMP_CWORD == 1)) && _jittop_offer -W "$commands"
        # Only digits are taken from the list, since compgen would expand a host's text.
        [[ $command =~ ^(|report|record)$ ]] &&
            _jittop_offer -W "$("$program" list 2>/dev/null | awk '$1 ~ /^[0-9]+$/ { print $1 }')"
        [[ $command =~ ^(report|replay|diff)$ ]] && _jittop_offer_files
        [[ $command == run ]] && _jittop_offer -c
        ;;
    esac
    return 0
}

complete -F _jittop jittop
