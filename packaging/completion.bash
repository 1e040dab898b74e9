# Bash completion for portreeve. Commands and options are read from the program's own --help.

# Prints the word that follows the words given, in each command's name that starts with them.
_portreeve_next_words() {
    "$1" --help | sed -nE 's/^  ([a-z-]+( [a-z-]+)?)  .*/\1/p' |
        sed -nE "s/^${2:+$2 }([a-z-]+).*/\1/p" | sort -u
}

_portreeve() {
    local program=${1/#\~/$HOME} word=$2 previous=$3 command='' next help at
    COMPREPLY=()
    for ((at = 1; ; at++)); do
        next=$(_portreeve_next_words "$program" "$command" 2>/dev/null)
        if [[ -z $next ]]; then
            break
        elif ((at == COMP_CWORD)); then
            mapfile -t COMPREPLY < <(compgen -W "$next" -- "$word")
            return
        elif ! grep -qxF -- "${COMP_WORDS[at]}" <<<"$next"; then
            return
        fi
        command+=${command:+ }${COMP_WORDS[at]}
    done

    # shellcheck disable=SC2086 # A command's name may be two words.
    help=$("$program" $command --help 2>/dev/null)
    if [[ $previous == --* ]] && grep -qF -- "  $previous DIR " <<<"$help"; then
        compopt +o default -o dirnames 2>/dev/null
    elif [[ $word == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "--help $(sed -nE 's/^  (--[a-z-]+).*/\1/p' <<<"$help")" -- "$word")
    fi
}

complete -o default -F _portreeve portreeve
