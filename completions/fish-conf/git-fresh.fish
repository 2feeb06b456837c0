function __git_fresh_complete
    set -l words (commandline -opc)
    set -l verb (contains -i -- fresh $words)
    set -e words[1..$verb]
    set -l typed (string escape -- $words)
    set -l current (commandline -ct)
    complete -C "git-fresh $typed $current"
end
complete -c git -n '__fish_seen_subcommand_from fresh' -a '(__git_fresh_complete)'
