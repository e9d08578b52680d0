# Bash completion for sweat and its daemons. The programs themselves say what may come next.
# shellcheck shell=bash

_sweat() {
    local line=${COMP_LINE:0:COMP_POINT} words=() piece word kind i

    # Bash breaks words at = and : too. Put them together again, up to the cursor.
    for ((i = 0; i <= COMP_CWORD; i++)); do
        if ((i == 0)) || [[ $line == [[:space:]]* ]]; then
            words+=("")
        fi
        line=${line#"${line%%[![:space:]]*}"}
        piece=${line:0:${#COMP_WORDS[i]}}
        line=${line:${#piece}}
        words[${#words[@]} - 1]+=$piece
    done
    # Bash replaces only the word's last part, which is $2.
    word=${words[${#words[@]} - 1]}
    local kept=${word%"$2"}

    COMPREPLY=()
    {
        read -r kind
        while IFS=$'\t' read -r word _; do
            COMPREPLY+=("${word#"$kept"}")
        done
    } <<<"$("${1/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null </dev/null)"
    case $kind in
    words) [[ ${COMPREPLY[*]} != *: ]] || compopt -o nospace ;;
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    commands)
        compopt -o default
        [[ $2 == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$2")
        ;;
    esac
    return 0
}

complete -F _sweat sweat sweat-hub sweat-agent sweat-sim
