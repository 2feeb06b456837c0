complete -c git-alternates-fix -l release -d 'Detach every borrower that would break if DIR were moved or deleted' -r -F
complete -c git-alternates-fix -l to -d 'With --release, also move DIR here, and mend every link and local remote that names it' -r -F
complete -c git-alternates-fix -l search -d 'Also look for lost objects in the repositories under DIR' -r -F
complete -c git-alternates-fix -l color -d 'When to use colour; outranks NO_COLOR and color.ui' -r -f -a "auto\t''
always\t''
never\t''"
complete -c git-alternates-fix -l install-manual -d 'Install the man pages and shell completions of all five commands' -r -f -a "(__fish_complete_directories)"
complete -c git-alternates-fix -l all -d 'Work on every repository under the roots'
complete -c git-alternates-fix -l detach -d 'Make healthy borrowers self-contained too'
complete -c git-alternates-fix -l relink -d 'Point a dead entry at the lender\'s new place, and keep borrowing'
complete -c git-alternates-fix -l repack -d 'Take only the objects that a borrower needs, as one pack'
complete -c git-alternates-fix -l fetch -d 'Also fetch lost objects from the remotes'
complete -c git-alternates-fix -l deep -d 'Walk all history, without trusting that a lender is whole'
complete -c git-alternates-fix -s n -l dry-run -d 'Show what would change, and write nothing'
complete -c git-alternates-fix -s y -l yes -d 'Do not ask before changing anything'
complete -c git-alternates-fix -l json -d 'Print one JSON document'
complete -c git-alternates-fix -s q -l quiet -d 'Print only changes and failures'
complete -c git-alternates-fix -s v -l verbose -d 'Print more detail'
complete -c git-alternates-fix -s h -l help -d 'Print help (see more with \'--help\')'
complete -c git-alternates-fix -s V -l version -d 'Print version'
