# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_git_wt_guard_global_optspecs
    string join \n linked branch= n/dry-run y/yes json color= q/quiet v/verbose install-manual= h/help V/version
end

function __fish_git_wt_guard_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_git_wt_guard_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_git_wt_guard_using_subcommand
    set -l cmd (__fish_git_wt_guard_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c git-wt-guard -n "__fish_git_wt_guard_needs_command" -l branch -d 'Insist that this branch is checked out' -r
complete -c git-wt-guard -n "__fish_git_wt_guard_needs_command" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-wt-guard -n "__fish_git_wt_guard_needs_command" -l install-manual -d 'Install the man pages and shell completions of all five commands' -r -f -a "(__fish_complete_directories)"
complete -c git-wt-guard -n "__fish_git_wt_guard_needs_command" -l linked -d 'Insist on a sound linked worktree, as before a dispatch'
complete -c git-wt-guard -n "__fish_git_wt_guard_needs_command" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-wt-guard -n "__fish_git_wt_guard_needs_command" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-wt-guard -n "__fish_git_wt_guard_needs_command" -l json -d 'Print one JSON document'
complete -c git-wt-guard -n "__fish_git_wt_guard_needs_command" -s q -l quiet -d 'Print only changes and failures'
complete -c git-wt-guard -n "__fish_git_wt_guard_needs_command" -s v -l verbose -d 'Print more detail'
complete -c git-wt-guard -n "__fish_git_wt_guard_needs_command" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c git-wt-guard -n "__fish_git_wt_guard_needs_command" -s V -l version -d 'Print version'
complete -c git-wt-guard -n "__fish_git_wt_guard_needs_command" -a "check" -d 'Test that paths lie in sound worktrees; the default, with the options above'
complete -c git-wt-guard -n "__fish_git_wt_guard_needs_command" -a "hook" -d 'Judge an agent\'s tool call, given as JSON on stdin'
complete -c git-wt-guard -n "__fish_git_wt_guard_needs_command" -a "install" -d 'Add the hook to the agents\' settings'
complete -c git-wt-guard -n "__fish_git_wt_guard_needs_command" -a "uninstall" -d 'Take the hook out of the agents\' settings'
complete -c git-wt-guard -n "__fish_git_wt_guard_needs_command" -a "add" -d 'Create a worktree, verify it and print its path; or fail and leave nothing'
complete -c git-wt-guard -n "__fish_git_wt_guard_needs_command" -a "restore" -d 'Repair or rebuild a worktree; deletes nothing'
complete -c git-wt-guard -n "__fish_git_wt_guard_needs_command" -a "log" -d 'Show what was stopped, and the checkpoints and rules that failed, oldest first'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand check" -l branch -d 'Insist that this branch is checked out' -r
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand check" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand check" -l linked -d 'Insist on a sound linked worktree, as before a dispatch'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand check" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand check" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand check" -l json -d 'Print one JSON document'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand check" -s q -l quiet -d 'Print only changes and failures'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand check" -s v -l verbose -d 'Print more detail'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand check" -s h -l help -d 'Print help'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand hook" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand hook" -l rules -d 'Apply the rules resurrection, stray, live, lender, stash and stale too'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand hook" -l checkpoints -d 'Save checkpoints in every checkout, before and after a shell command, and tell the agent of a loss'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand hook" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand hook" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand hook" -l json -d 'Print one JSON document'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand hook" -s q -l quiet -d 'Print only changes and failures'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand hook" -s v -l verbose -d 'Print more detail'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand hook" -s h -l help -d 'Print help'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand install" -l agent -d 'The agent [default: each one that is set up here, or else claude, codex and gemini]' -r -f -a "claude\t''
codex\t''
gemini\t''
copilot\t''
cursor\t''
opencode\t''"
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand install" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand install" -l project -d 'Edit this project\'s settings, which vanish with its worktree, in place of the user\'s'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand install" -l checkpoints -d 'Save a checkpoint after each write, and before and after each shell command; with `uninstall`, stop only that'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand install" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand install" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand install" -l json -d 'Print one JSON document'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand install" -s q -l quiet -d 'Print only changes and failures'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand install" -s v -l verbose -d 'Print more detail'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand install" -s h -l help -d 'Print help'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand uninstall" -l agent -d 'The agent [default: each one that is set up here, or else claude, codex and gemini]' -r -f -a "claude\t''
codex\t''
gemini\t''
copilot\t''
cursor\t''
opencode\t''"
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand uninstall" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand uninstall" -l project -d 'Edit this project\'s settings, which vanish with its worktree, in place of the user\'s'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand uninstall" -l checkpoints -d 'Save a checkpoint after each write, and before and after each shell command; with `uninstall`, stop only that'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand uninstall" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand uninstall" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand uninstall" -l json -d 'Print one JSON document'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand uninstall" -s q -l quiet -d 'Print only changes and failures'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand uninstall" -s v -l verbose -d 'Print more detail'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand uninstall" -s h -l help -d 'Print help'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand add" -s b -l branch -d 'The new branch [default: as `git worktree add` chooses]' -r
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand add" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand add" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand add" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand add" -l json -d 'Print one JSON document'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand add" -s q -l quiet -d 'Print only changes and failures'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand add" -s v -l verbose -d 'Print more detail'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand add" -s h -l help -d 'Print help'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand restore" -l branch -d 'The branch to rebuild from; one that does not exist is created' -r
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand restore" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand restore" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand restore" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand restore" -l json -d 'Print one JSON document'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand restore" -s q -l quiet -d 'Print only changes and failures'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand restore" -s v -l verbose -d 'Print more detail'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand restore" -s h -l help -d 'Print help'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand log" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand log" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand log" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand log" -l json -d 'Print one JSON document'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand log" -s q -l quiet -d 'Print only changes and failures'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand log" -s v -l verbose -d 'Print more detail'
complete -c git-wt-guard -n "__fish_git_wt_guard_using_subcommand log" -s h -l help -d 'Print help'
