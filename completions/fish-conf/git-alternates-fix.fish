function __git_alternates_fix_complete
    set -l words (commandline -opc)
    set -l verb (contains -i -- alternates-fix $words)
    set -e words[1..$verb]
    set -l typed (string escape -- $words)
    set -l current (commandline -ct)
    complete -C "git-alternates-fix $typed $current"
end
complete -c git -n '__fish_seen_subcommand_from alternates-fix' -a '(__git_alternates_fix_complete)'
