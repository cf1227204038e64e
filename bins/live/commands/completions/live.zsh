#compdef live
# Completions for live. It is asked at each Tab, so they offer its sessions and requests.
_live() {
  local -a lines matches shown
  lines=(${(f)"$(command live complete-words -- "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
  if [[ ${lines[1]-} == :files ]]; then
    _files
    return
  fi
  (( $#lines )) || return 1
  matches=("${(@)lines%%$'\t'*}")
  local line
  for line in $lines; do
    shown+=("${(r:18:)${line%%$'\t'*}}  ${line#*$'\t'}")
  done
  # -U, since a session can match by its title. Several such matches must not erase what was typed.
  compadd -U -l -V live -d shown -a matches
  [[ $#matches == 1 || $matches[1] == "$PREFIX"* ]] || compstate[insert]=menu
}

if [[ ${funcstack[1]-} == _live ]]; then
  _live "$@"
else
  compdef _live live
fi
