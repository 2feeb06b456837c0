function __git_wt_prune_complete
    set -l words (commandline -opc)
    set -l verb (contains -i -- wt-prune $words)
    set -e words[1..$verb]
    set -l typed (string escape -- $words)
    set -l current (commandline -ct)
    complete -C "git-wt-prune $typed $current"
end
complete -c git -n '__fish_seen_subcommand_from wt-prune' -a '(__git_wt_prune_complete)'
