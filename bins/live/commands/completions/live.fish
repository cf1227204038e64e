# Completions for live. It is asked at each Tab, so they offer its sessions and requests.
function __live_complete
    set -l typed (commandline -ct)
    set -l before (commandline -opc)
    set -e before[1]
    set -l lines (command live complete-words -- $before "$typed" 2>/dev/null)
    if test "$lines[1]" = :files
        __fish_complete_path "$typed"
    else
        string join \n -- $lines
    end
end

complete -c live -f -k -a '(__live_complete)'
