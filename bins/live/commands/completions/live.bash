# Completions for live. It is asked at each Tab, so they offer its sessions and requests.
_live() {
  local line lines=()
  COMPREPLY=()
  while IFS= read -r line; do
    lines+=("$line")
  done < <(command live complete-words -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$2" 2>/dev/null)
  if [[ ${lines[0]-} == :files ]]; then
    compopt -o default 2>/dev/null
    return 0
  fi
  for line in ${lines[@]+"${lines[@]}"}; do
    # Bash has no descriptions, so they are added only when it lists several words and inserts none.
    if [[ ${#lines[@]} -gt 1 && ${COMP_TYPE-} == 63 && $line == *$'\t'?* ]]; then
      printf -v line '%-18s  %s' "${line%%$'\t'*}" "${line#*$'\t'}"
      COMPREPLY+=("$line")
    else
      COMPREPLY+=("${line%%$'\t'*}")
    fi
  done
  # Several titles match: keep what was typed, which their ids' common start would replace.
  if [[ ${#lines[@]} -gt 1 && ${COMP_TYPE-} == 9 && ${lines[0]} != "$2"* ]]; then
    COMPREPLY=("$2" "$2 ")
  fi
}
complete -o nosort -F _live live 2>/dev/null || complete -o default -F _live live
