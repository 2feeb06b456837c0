function __git_wt_guard_complete
    set -l words (commandline -opc)
    set -l verb (contains -i -- wt-guard $words)
    set -e words[1..$verb]
    set -l typed (string escape -- $words)
    set -l current (commandline -ct)
    complete -C "git-wt-guard $typed $current"
end
complete -c git -n '__fish_seen_subcommand_from wt-guard' -a '(__git_wt_guard_complete)'
