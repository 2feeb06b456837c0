# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_git_upkeep_global_optspecs
    string join \n all n/dry-run y/yes json color= q/quiet v/verbose install-manual= h/help V/version
end

function __fish_git_upkeep_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_git_upkeep_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_git_upkeep_using_subcommand
    set -l cmd (__fish_git_upkeep_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c git-upkeep -n "__fish_git_upkeep_needs_command" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-upkeep -n "__fish_git_upkeep_needs_command" -l install-manual -d 'Install the man pages and shell completions of all five commands' -r -f -a "(__fish_complete_directories)"
complete -c git-upkeep -n "__fish_git_upkeep_needs_command" -l all -d 'Work on every repository under the roots'
complete -c git-upkeep -n "__fish_git_upkeep_needs_command" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-upkeep -n "__fish_git_upkeep_needs_command" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-upkeep -n "__fish_git_upkeep_needs_command" -l json -d 'Print one JSON document'
complete -c git-upkeep -n "__fish_git_upkeep_needs_command" -s q -l quiet -d 'Print only changes and failures'
complete -c git-upkeep -n "__fish_git_upkeep_needs_command" -s v -l verbose -d 'Print more detail'
complete -c git-upkeep -n "__fish_git_upkeep_needs_command" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c git-upkeep -n "__fish_git_upkeep_needs_command" -s V -l version -d 'Print version'
complete -c git-upkeep -n "__fish_git_upkeep_needs_command" -a "status" -d 'Show the worktrees and what is wrong; this is the default'
complete -c git-upkeep -n "__fish_git_upkeep_needs_command" -a "mend" -d 'Make every repair that discards nothing'
complete -c git-upkeep -n "__fish_git_upkeep_needs_command" -a "log" -d 'Show the timeline, newest first'
complete -c git-upkeep -n "__fish_git_upkeep_needs_command" -a "show" -d 'Show what undoing an entry would change, as a diff'
complete -c git-upkeep -n "__fish_git_upkeep_needs_command" -a "undo" -d 'Put a worktree back as an entry has it, after saving the present'
complete -c git-upkeep -n "__fish_git_upkeep_needs_command" -a "save" -d 'Save a checkpoint now'
complete -c git-upkeep -n "__fish_git_upkeep_needs_command" -a "drop" -d 'Delete entries for good'
complete -c git-upkeep -n "__fish_git_upkeep_needs_command" -a "setup" -d 'Install the hook for each agent and the manual, and with --root an hourly job'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand status" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand status" -l all -d 'Work on every repository under the roots'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand status" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand status" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand status" -l json -d 'Print one JSON document'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand status" -s q -l quiet -d 'Print only changes and failures'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand status" -s v -l verbose -d 'Print more detail'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand status" -s h -l help -d 'Print help'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand mend" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand mend" -l all -d 'Work on every repository under the roots'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand mend" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand mend" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand mend" -l json -d 'Print one JSON document'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand mend" -s q -l quiet -d 'Print only changes and failures'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand mend" -s v -l verbose -d 'Print more detail'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand mend" -s h -l help -d 'Print help'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand log" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand log" -l all -d 'Show every entry of every repository under the roots [default: .]'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand log" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand log" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand log" -l json -d 'Print one JSON document'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand log" -s q -l quiet -d 'Print only changes and failures'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand log" -s v -l verbose -d 'Print more detail'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand log" -s h -l help -d 'Print help'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand show" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand show" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand show" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand show" -l json -d 'Print one JSON document'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand show" -s q -l quiet -d 'Print only changes and failures'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand show" -s v -l verbose -d 'Print more detail'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand show" -s h -l help -d 'Print help'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand undo" -l to -d 'Make a new worktree here, and change nothing else' -r -F
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand undo" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand undo" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand undo" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand undo" -l json -d 'Print one JSON document'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand undo" -s q -l quiet -d 'Print only changes and failures'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand undo" -s v -l verbose -d 'Print more detail'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand undo" -s h -l help -d 'Print help'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand save" -s m -l message -d 'What the timeline is to say of it' -r
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand save" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand save" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand save" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand save" -l json -d 'Print one JSON document'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand save" -s q -l quiet -d 'Print only changes and failures'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand save" -s v -l verbose -d 'Print more detail'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand save" -s h -l help -d 'Print help'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand drop" -l older-than -d 'Drop those of the entries that `log` shows which are older than this' -r
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand drop" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand drop" -l all -d 'With --older-than, work on every entry of every repository under the roots [default: .]'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand drop" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand drop" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand drop" -l json -d 'Print one JSON document'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand drop" -s q -l quiet -d 'Print only changes and failures'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand drop" -s v -l verbose -d 'Print more detail'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand drop" -s h -l help -d 'Print help'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand setup" -l root -d 'Each hour, prune the agents\' finished worktrees under DIR and audit it; replaces the roots given before' -r -F
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand setup" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand setup" -l remove -d 'Take out all that setup has added'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand setup" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand setup" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand setup" -l json -d 'Print one JSON document'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand setup" -s q -l quiet -d 'Print only changes and failures'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand setup" -s v -l verbose -d 'Print more detail'
complete -c git-upkeep -n "__fish_git_upkeep_using_subcommand setup" -s h -l help -d 'Print help'
