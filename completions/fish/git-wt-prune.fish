# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_git_wt_prune_global_optspecs
    string join \n all idle= base= keep= managed keep-branches unmerged dirty caches branches orphans fetch strict n/dry-run y/yes json color= q/quiet v/verbose install-manual= h/help V/version
end

function __fish_git_wt_prune_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_git_wt_prune_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_git_wt_prune_using_subcommand
    set -l cmd (__fish_git_wt_prune_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -l idle -d 'Keep what was used within this time [default: 1d]' -r
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -l base -d 'What finished work is merged into [default: the remote\'s default branch]' -r
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -l keep -d 'Keep worktrees whose path or branch fits' -r
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -l install-manual -d 'Install the man pages and shell completions of all five commands' -r -f -a "(__fish_complete_directories)"
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -l all -d 'Work on every repository under the roots'
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -l managed -d 'Remove only worktrees in the places where agents keep theirs'
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -l keep-branches -d 'Delete no branch'
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -l unmerged -d 'Also remove worktrees whose commits are not in the base, leaving a branch on them'
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -l dirty -d 'Also remove worktrees with changes or a person\'s ignored files, after rescuing those'
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -l caches -d 'Also delete the build caches of idle worktrees that are kept; this cannot be undone'
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -l branches -d 'Also delete idle branches that are merged and have no worktree'
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -l orphans -d 'Also remove leftover folders whose registration is gone, after rescuing their files'
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -l fetch -d 'Ask the remote for the base first; no remote-tracking ref moves'
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -l strict -d 'Keep whatever may have a process that we cannot see'
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -l json -d 'Print one JSON document'
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -s q -l quiet -d 'Print only changes and failures'
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -s v -l verbose -d 'Print more detail'
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -s V -l version -d 'Print version'
complete -c git-wt-prune -n "__fish_git_wt_prune_needs_command" -a "undo" -d 'Bring back a removed worktree with its registration, branch and ignored files'
complete -c git-wt-prune -n "__fish_git_wt_prune_using_subcommand undo" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-wt-prune -n "__fish_git_wt_prune_using_subcommand undo" -l list -d 'List the repository\'s rescues'
complete -c git-wt-prune -n "__fish_git_wt_prune_using_subcommand undo" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-wt-prune -n "__fish_git_wt_prune_using_subcommand undo" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-wt-prune -n "__fish_git_wt_prune_using_subcommand undo" -l json -d 'Print one JSON document'
complete -c git-wt-prune -n "__fish_git_wt_prune_using_subcommand undo" -s q -l quiet -d 'Print only changes and failures'
complete -c git-wt-prune -n "__fish_git_wt_prune_using_subcommand undo" -s v -l verbose -d 'Print more detail'
complete -c git-wt-prune -n "__fish_git_wt_prune_using_subcommand undo" -s h -l help -d 'Print help'
