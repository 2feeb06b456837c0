# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_git_fresh_global_optspecs
    string join \n path= paths-from= z patch= ticket= no-stdin expect= base= offline timeout= strict fail-on= skip= catalog= n/dry-run y/yes json color= q/quiet v/verbose install-manual= h/help V/version
end

function __fish_git_fresh_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_git_fresh_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_git_fresh_using_subcommand
    set -l cmd (__fish_git_fresh_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c git-fresh -n "__fish_git_fresh_needs_command" -l path -d 'A planned path' -r -F
complete -c git-fresh -n "__fish_git_fresh_needs_command" -l paths-from -d 'Read planned paths from a file; - is stdin' -r -F
complete -c git-fresh -n "__fish_git_fresh_needs_command" -l patch -d 'Check the paths and new files of a git, unified or Codex patch; - is stdin' -r -F
complete -c git-fresh -n "__fish_git_fresh_needs_command" -l ticket -d 'Check the paths that a ticket cites, and apply its overrides' -r -F
complete -c git-fresh -n "__fish_git_fresh_needs_command" -l expect -d 'Require HEAD to be this commit, in place of the upstream test' -r
complete -c git-fresh -n "__fish_git_fresh_needs_command" -l base -d 'Require HEAD to contain this ref' -r
complete -c git-fresh -n "__fish_git_fresh_needs_command" -l timeout -d 'How long the remote may take [default: 20s]' -r
complete -c git-fresh -n "__fish_git_fresh_needs_command" -l fail-on -d 'Make the warnings of this kind faults, such as reverted or base-moved' -r -f -a "not-a-worktree\t''
ahead\t''
behind\t''
diverged\t''
upstream-gone\t''
no-upstream\t''
unexpected\t''
lacks-base\t''
base-moved\t''
base-unknown\t''
merged\t''
overlap\t''
offline\t''
dirty\t''
operation\t''
index-lock\t''
stale-lock\t''
incomplete\t''
catalog-unreadable\t''
catalog-head\t''
catalog-files\t''
missing\t''
deleted-path\t''
deleted-content\t''
near-miss\t''
allowed\t''
reverted\t''
unreachable\t''
unchecked\t''
locked\t''"
complete -c git-fresh -n "__fish_git_fresh_needs_command" -l skip -d 'Leave out a check' -r -f -a "head\t''
dirty\t''
catalog\t''
planned\t''"
complete -c git-fresh -n "__fish_git_fresh_needs_command" -l catalog -d 'The catalog [default: .agent/index.json at the top level]' -r -F
complete -c git-fresh -n "__fish_git_fresh_needs_command" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-fresh -n "__fish_git_fresh_needs_command" -l install-manual -d 'Install the man pages and shell completions of all five commands' -r -f -a "(__fish_complete_directories)"
complete -c git-fresh -n "__fish_git_fresh_needs_command" -s z -d 'Planned paths end in NUL, and are taken byte for byte'
complete -c git-fresh -n "__fish_git_fresh_needs_command" -l no-stdin -d 'Do not read planned paths from stdin'
complete -c git-fresh -n "__fish_git_fresh_needs_command" -l offline -d 'Compare with the last fetched state, and do not ask the remote'
complete -c git-fresh -n "__fish_git_fresh_needs_command" -l strict -d 'Fail with 15 if anything is left unchecked'
complete -c git-fresh -n "__fish_git_fresh_needs_command" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-fresh -n "__fish_git_fresh_needs_command" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-fresh -n "__fish_git_fresh_needs_command" -l json -d 'Print one JSON document'
complete -c git-fresh -n "__fish_git_fresh_needs_command" -s q -l quiet -d 'Print only changes and failures'
complete -c git-fresh -n "__fish_git_fresh_needs_command" -s v -l verbose -d 'Print more detail'
complete -c git-fresh -n "__fish_git_fresh_needs_command" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c git-fresh -n "__fish_git_fresh_needs_command" -s V -l version -d 'Print version'
complete -c git-fresh -n "__fish_git_fresh_needs_command" -a "check" -d 'Check the worktree; the default, with the options above'
complete -c git-fresh -n "__fish_git_fresh_needs_command" -a "fix" -d 'Fast-forward and rebuild the catalog; discards nothing'
complete -c git-fresh -n "__fish_git_fresh_needs_command" -a "reset" -d 'Make a disposable checkout fresh, after saving all that it discards'
complete -c git-fresh -n "__fish_git_fresh_needs_command" -a "undo" -d 'Bring back what a reset or an undo saved'
complete -c git-fresh -n "__fish_git_fresh_needs_command" -a "catalog" -d 'Write the catalog from git'
complete -c git-fresh -n "__fish_git_fresh_needs_command" -a "allow" -d 'Record that this branch, or a ticket, may bring back deleted paths'
complete -c git-fresh -n "__fish_git_fresh_needs_command" -a "run" -d 'Lock the worktree, check it, run a command, and look for resurrected files'
complete -c git-fresh -n "__fish_git_fresh_needs_command" -a "test" -d 'Run a command in a temporary clean clone of what `git commit -a` would commit'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -l path -d 'A planned path' -r -F
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -l paths-from -d 'Read planned paths from a file; - is stdin' -r -F
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -l patch -d 'Check the paths and new files of a git, unified or Codex patch; - is stdin' -r -F
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -l ticket -d 'Check the paths that a ticket cites, and apply its overrides' -r -F
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -l expect -d 'Require HEAD to be this commit, in place of the upstream test' -r
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -l base -d 'Require HEAD to contain this ref' -r
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -l timeout -d 'How long the remote may take [default: 20s]' -r
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -l fail-on -d 'Make the warnings of this kind faults, such as reverted or base-moved' -r -f -a "not-a-worktree\t''
ahead\t''
behind\t''
diverged\t''
upstream-gone\t''
no-upstream\t''
unexpected\t''
lacks-base\t''
base-moved\t''
base-unknown\t''
merged\t''
overlap\t''
offline\t''
dirty\t''
operation\t''
index-lock\t''
stale-lock\t''
incomplete\t''
catalog-unreadable\t''
catalog-head\t''
catalog-files\t''
missing\t''
deleted-path\t''
deleted-content\t''
near-miss\t''
allowed\t''
reverted\t''
unreachable\t''
unchecked\t''
locked\t''"
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -l skip -d 'Leave out a check' -r -f -a "head\t''
dirty\t''
catalog\t''
planned\t''"
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -l catalog -d 'The catalog [default: .agent/index.json at the top level]' -r -F
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -s z -d 'Planned paths end in NUL, and are taken byte for byte'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -l no-stdin -d 'Do not read planned paths from stdin'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -l offline -d 'Compare with the last fetched state, and do not ask the remote'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -l strict -d 'Fail with 15 if anything is left unchecked'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -l json -d 'Print one JSON document'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -s q -l quiet -d 'Print only changes and failures'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -s v -l verbose -d 'Print more detail'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand check" -s h -l help -d 'Print help'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand fix" -l timeout -d 'How long the remote may take [default: 20s]' -r
complete -c git-fresh -n "__fish_git_fresh_using_subcommand fix" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-fresh -n "__fish_git_fresh_using_subcommand fix" -l offline -d 'Compare with the last fetched state, and do not ask the remote'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand fix" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand fix" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand fix" -l json -d 'Print one JSON document'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand fix" -s q -l quiet -d 'Print only changes and failures'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand fix" -s v -l verbose -d 'Print more detail'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand fix" -s h -l help -d 'Print help'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand reset" -l expect -d 'Check out this commit and move no branch' -r
complete -c git-fresh -n "__fish_git_fresh_using_subcommand reset" -l timeout -d 'How long the remote may take [default: 20s]' -r
complete -c git-fresh -n "__fish_git_fresh_using_subcommand reset" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-fresh -n "__fish_git_fresh_using_subcommand reset" -l ignored -d 'Move ignored files into the rescue too, and delete build caches'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand reset" -l offline -d 'Compare with the last fetched state, and do not ask the remote'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand reset" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand reset" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand reset" -l json -d 'Print one JSON document'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand reset" -s q -l quiet -d 'Print only changes and failures'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand reset" -s v -l verbose -d 'Print more detail'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand reset" -s h -l help -d 'Print help'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand undo" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-fresh -n "__fish_git_fresh_using_subcommand undo" -l list -d 'List the repository\'s rescues'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand undo" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand undo" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand undo" -l json -d 'Print one JSON document'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand undo" -s q -l quiet -d 'Print only changes and failures'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand undo" -s v -l verbose -d 'Print more detail'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand undo" -s h -l help -d 'Print help'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand catalog" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-fresh -n "__fish_git_fresh_using_subcommand catalog" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand catalog" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand catalog" -l json -d 'Print one JSON document'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand catalog" -s q -l quiet -d 'Print only changes and failures'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand catalog" -s v -l verbose -d 'Print more detail'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand catalog" -s h -l help -d 'Print help'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand allow" -l ticket -d 'The ticket that the override holds for [default: it holds for this branch]' -r -F
complete -c git-fresh -n "__fish_git_fresh_using_subcommand allow" -l reason -d 'Why the paths come back' -r
complete -c git-fresh -n "__fish_git_fresh_using_subcommand allow" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-fresh -n "__fish_git_fresh_using_subcommand allow" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand allow" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand allow" -l json -d 'Print one JSON document'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand allow" -s q -l quiet -d 'Print only changes and failures'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand allow" -s v -l verbose -d 'Print more detail'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand allow" -s h -l help -d 'Print help'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -l path -d 'A planned path' -r -F
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -l paths-from -d 'Read planned paths from a file; - is stdin' -r -F
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -l patch -d 'Check the paths and new files of a git, unified or Codex patch; - is stdin' -r -F
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -l ticket -d 'Check the paths that a ticket cites, and apply its overrides' -r -F
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -l expect -d 'Require HEAD to be this commit, in place of the upstream test' -r
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -l base -d 'Require HEAD to contain this ref' -r
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -l timeout -d 'How long the remote may take [default: 20s]' -r
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -l fail-on -d 'Make the warnings of this kind faults, such as reverted or base-moved' -r -f -a "not-a-worktree\t''
ahead\t''
behind\t''
diverged\t''
upstream-gone\t''
no-upstream\t''
unexpected\t''
lacks-base\t''
base-moved\t''
base-unknown\t''
merged\t''
overlap\t''
offline\t''
dirty\t''
operation\t''
index-lock\t''
stale-lock\t''
incomplete\t''
catalog-unreadable\t''
catalog-head\t''
catalog-files\t''
missing\t''
deleted-path\t''
deleted-content\t''
near-miss\t''
allowed\t''
reverted\t''
unreachable\t''
unchecked\t''
locked\t''"
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -l skip -d 'Leave out a check' -r -f -a "head\t''
dirty\t''
catalog\t''
planned\t''"
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -l catalog -d 'The catalog [default: .agent/index.json at the top level]' -r -F
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -l wait -d 'How long to wait for the lock' -r
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -s z -d 'Planned paths end in NUL, and are taken byte for byte'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -l no-stdin -d 'Do not read planned paths from stdin'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -l offline -d 'Compare with the last fetched state, and do not ask the remote'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -l strict -d 'Fail with 15 if anything is left unchecked'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -l reset -d 'Reset the worktree first, as `git fresh reset` does; needs -y or a person to ask'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -l ignored -d 'With --reset, take the ignored files away too'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -l json -d 'Print one JSON document'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -s q -l quiet -d 'Print only changes and failures'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -s v -l verbose -d 'Print more detail'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand run" -s h -l help -d 'Print help'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand test" -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-fresh -n "__fish_git_fresh_using_subcommand test" -l head -d 'Clone HEAD, without uncommitted changes'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand test" -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand test" -s y -l yes -d 'Do not ask before changing anything'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand test" -l json -d 'Print one JSON document'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand test" -s q -l quiet -d 'Print only changes and failures'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand test" -s v -l verbose -d 'Print more detail'
complete -c git-fresh -n "__fish_git_fresh_using_subcommand test" -s h -l help -d 'Print help'
