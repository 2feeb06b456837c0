function __git_upkeep_complete
    set -l words (commandline -opc)
    set -l verb (contains -i -- upkeep $words)
    set -e words[1..$verb]
    set -l typed (string escape -- $words)
    set -l current (commandline -ct)
    complete -C "git-upkeep $typed $current"
end
complete -c git -n '__fish_seen_subcommand_from upkeep' -a '(__git_upkeep_complete)'
