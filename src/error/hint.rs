//! Every next step that we can suggest, each with its text.

use super::command::{Arguments, GitAt, RecoveryCommand};
use crate::text::{Quoted, ReportPath};

#[derive(Clone, Debug, PartialEq, strum::Display)]
pub enum Hint {
    // These may follow any command.
    #[strum(to_string = "see `-h`")]
    SeeHelp,
    #[strum(to_string = "check the spelling")]
    CheckSpelling,
    #[strum(to_string = "check the spelling, or fetch it first")]
    CheckSpellingOrFetch,
    #[strum(to_string = "free some disk space and run the command again")]
    FreeDiskSpace,
    #[strum(to_string = "run the command as the owner, or grant access")]
    RunAsOwner,
    #[strum(to_string = "grant access to it")]
    GrantAccess,
    #[strum(
        to_string = "run as its owner, or trust it: `git config --global --add safe.directory {folder}`"
    )]
    Trust { folder: Quoted },
    #[strum(to_string = "name a folder")]
    NameFolder,
    #[strum(to_string = "run this in one, or name one")]
    NameRepository,
    #[strum(to_string = "name a checkout")]
    NameCheckout,
    #[strum(to_string = "name a prefix: `--install-manual /usr/local`")]
    NamePrefix,
    #[strum(to_string = "`cd` to a folder that does")]
    LeaveDeletedFolder,
    #[strum(to_string = "set HOME")]
    SetHome,
    #[strum(to_string = "set HOME or XDG_STATE_HOME")]
    SetHomeOrStateFolder,
    #[strum(to_string = "upgrade git-upkeep")]
    Upgrade,
    #[strum(to_string = "install git 2.39 or newer and put it on the PATH")]
    InstallGit,
    #[strum(to_string = "`git config --list` names the bad line")]
    FindBadConfigLine,
    #[strum(to_string = "`git config --show-origin --get-all {key}` shows where it is set")]
    FindSetting { key: String },
    #[strum(to_string = "try again later")]
    TryLater,
    #[strum(to_string = "nothing was changed")]
    NothingChanged,
    #[strum(to_string = "pass -y, or -n to see what it would do")]
    PassYes,

    // These are about the inputs of `git fresh`.
    #[strum(to_string = "name a file instead of -")]
    NameFileForStdin,
    #[strum(to_string = "name a file for the others")]
    NameFileForOthers,
    #[strum(to_string = "name a file of the worktree {root}")]
    NameFileInWorktree { root: ReportPath },
    #[strum(to_string = "give a whole git, unified or Codex patch")]
    GiveWholePatch,
    #[strum(to_string = "save the ticket as plain text")]
    SaveTicketAsText,
    #[strum(to_string = "save it as UTF-8; or pass -z if its paths end in NUL")]
    SaveListAsUtf8,
    #[strum(to_string = "say why the paths come back")]
    GiveReason,
    #[strum(to_string = "a relative path starts at ROOT")]
    ProgramStartsAtRoot,

    // These are about where HEAD stands.
    #[strum(to_string = "make or fetch one")]
    MakeFirstCommit,
    #[strum(to_string = "`{git} push`")]
    Push { git: GitAt },
    #[strum(to_string = "`{git} fresh fix`")]
    FastForward { git: GitAt },
    #[strum(to_string = "`{git} push -u {remote} HEAD`")]
    Publish { git: GitAt, remote: Quoted },
    #[strum(to_string = "it has been pushed before: `{git} branch -u {upstream}`")]
    TrackPushed { git: GitAt, upstream: Quoted },
    #[strum(to_string = "`{git} push --force-with-lease={lease}{target}`")]
    PushOverOwn {
        git: GitAt,
        lease: Quoted,
        target: Arguments,
    },
    #[strum(to_string = "`{git} pull{options}`")]
    Pull { git: GitAt, options: Arguments },
    #[strum(to_string = "first move {file} away: git would overwrite it with a file of {other}")]
    MoveIgnoredAway { file: ReportPath, other: String },
    #[strum(to_string = "take that in before you push: `{git} cherry-pick{commits}`")]
    PickTheirs { git: GitAt, commits: Arguments },
    #[strum(
        to_string = "see what each side has: `{git} log --oneline --left-right HEAD...{commit}`"
    )]
    CompareSides { git: GitAt, commit: String },
    #[strum(
        to_string = "move your own commits onto the base: `{git} rebase --onto {base} {parent}`"
    )]
    RebaseOnto {
        git: GitAt,
        base: String,
        parent: String,
    },
    #[strum(to_string = "when you are done here: `{git} switch{target}`")]
    LeaveFinished { git: GitAt, target: Arguments },
    #[strum(to_string = "no branch holds these commits: `{git} switch -c {branch}`")]
    StartBranch { git: GitAt, branch: String },
    #[strum(to_string = "`{git} switch --detach {commit}`")]
    SwitchToCommit { git: GitAt, commit: String },
    #[strum(to_string = "pass --expect COMMIT, or set an upstream")]
    SetUpstream,
    #[strum(to_string = "switch to a live branch, or publish this one again with `{git} push`")]
    PublishAgain { git: GitAt },
    #[strum(to_string = "rebase onto it, or merge it: `{git}{merge}`")]
    CatchUpWithBase { git: GitAt, merge: Arguments },
    #[strum(to_string = "see why: `{git} log HEAD..{commit} --{paths}`")]
    SeeTheirLog {
        git: GitAt,
        commit: String,
        paths: Arguments,
    },
    #[strum(to_string = "if that was not meant: `{git} cherry-pick -m 1{commits}`")]
    PickReverted { git: GitAt, commits: Arguments },
    #[strum(
        to_string = "see what would be lost: `{git} log --first-parent -p -{count} {commit} --{paths}`"
    )]
    SeeReverted {
        git: GitAt,
        count: usize,
        commit: String,
        paths: Arguments,
    },
    #[strum(to_string = "--offline compares with the last fetch")]
    GoOffline,
    #[strum(to_string = "--offline compares with the last fetch, {age} ago")]
    GoOfflineWithAge { age: String },
    #[strum(to_string = "`{git} fetch --unshallow` brings the rest")]
    Unshallow { git: GitAt },

    // These are about the files of a checkout.
    #[strum(to_string = "commit when you are ready, or set them aside with `{git} stash -u`")]
    CommitOrStash { git: GitAt },
    #[strum(to_string = "commit the deletion, or undo it with `{git} restore --{paths}`")]
    CommitOrRestore { git: GitAt, paths: Arguments },
    #[strum(to_string = "commit the deletion, or undo it with `{git} checkout-index -u --all`")]
    CommitOrRestoreAll { git: GitAt },
    #[strum(
        to_string = "`{git} ls-files -v` shows the bits that hide files; a submodule that is not checked out hides all"
    )]
    ShowIndexBits { git: GitAt },
    #[strum(to_string = "finish it: `{git} {operation} --continue`")]
    Continue { git: GitAt, operation: &'static str },
    #[strum(
        to_string = "resolve the conflicts and add those files, then `{git} {operation} --continue`"
    )]
    ResolveAndContinue { git: GitAt, operation: &'static str },
    #[strum(to_string = "no running git can hold them: `rm{locks}`")]
    RemoveLeftoverLocks { locks: Arguments },
    #[strum(to_string = "`git config --file {file} core.bare false`")]
    UnsetBare { file: Quoted },
    #[strum(to_string = "finish it: `{git} bisect reset`")]
    EndBisect { git: GitAt },
    #[strum(to_string = "once you are sure that no git is running here, remove {lock}")]
    RemoveIndexLock { lock: Quoted },
    #[strum(to_string = "if that is a leftover: `{git} sparse-checkout disable`")]
    DisableSparseCheckout { git: GitAt },
    #[strum(to_string = "`{git} submodule update --init --{paths}`")]
    CheckOutSubmodules { git: GitAt, paths: Arguments },
    #[strum(to_string = "rebuild it: `{git} fresh catalog`")]
    RebuildCatalog { git: GitAt },
    #[strum(to_string = "write {file} again from `git ls-files`")]
    RewriteCatalog { file: ReportPath },
    #[strum(
        to_string = "a committed catalog cannot name its own commit: `{git} rm --cached .agent/index.json`"
    )]
    UntrackStaleCatalog { git: GitAt },
    #[strum(to_string = "stop tracking it: `{git} rm --cached .agent/index.json`")]
    UntrackCatalog { git: GitAt },
    #[strum(
        to_string = "if it is meant to come back: `{git} fresh allow{ticket} --reason TEXT {path}`"
    )]
    AllowResurrection {
        git: GitAt,
        ticket: Arguments,
        path: Quoted,
    },
    #[strum(
        to_string = "try again later, or wait for it with `{git} fresh run --wait 10m -- true`"
    )]
    QueueForLock { git: GitAt },

    // These are about `fix`, `reset` and `undo`.
    #[strum(to_string = "nothing was changed; --offline uses the last fetched state")]
    RetryOffline,
    #[strum(to_string = "raise --timeout, or see why with `{git} fetch --dry-run`")]
    RaiseTimeout { git: GitAt },
    #[strum(to_string = "nothing was changed; commit it, or move it out of the way")]
    CommitOrMoveAway,
    #[strum(to_string = "nothing was changed; move what is in the way")]
    MoveObstacle,
    #[strum(to_string = "nothing was changed; move that away first")]
    MoveWorktreeOrMount,
    #[strum(to_string = "wait, or remove {lock} if it is a leftover")]
    WaitForLock { lock: Quoted },
    #[strum(to_string = "say where to go with --expect COMMIT")]
    NameCommit,
    #[strum(to_string = "fetch it there")]
    FetchInSubmodule,
    #[strum(to_string = "the reset stopped part way; `{git} fresh undo {id}` brings all back")]
    UndoPartialReset { git: GitAt, id: String },
    #[strum(to_string = "the reset was made; the rescue {id} holds what it has discarded")]
    ResetBeforeJob { id: String },
    #[strum(to_string = "nothing is lost: run `{command} {id}` again")]
    RepeatUndo { command: &'static str, id: String },
    #[strum(to_string = "`git fresh undo --list` shows those that there are")]
    ListRescues,

    // These are about the timeline.
    #[strum(to_string = "`{git} upkeep log` shows the entries that there are")]
    SeeLog { git: GitAt },
    #[strum(to_string = "`git upkeep log {path}` shows the entries in which it changed")]
    LogOfPath { path: Quoted },
    #[strum(to_string = "bring it back in a new folder: `{git} upkeep undo {id} --to {folder}`")]
    UndoElsewhere {
        git: GitAt,
        id: String,
        folder: Quoted,
    },
    #[strum(
        to_string = "`git wt-guard install --checkpoints` saves one around each step of an agent, and `git upkeep save` now"
    )]
    StartCheckpoints,
    #[strum(to_string = "name a new or empty folder")]
    NameNewFolder,
    #[strum(to_string = "`{git} wt-prune` finishes or rolls back that step")]
    SettleRemoval { git: GitAt },

    // These are about `git wt-guard`.
    #[strum(to_string = "run `git wt-guard restore {root}`")]
    Restore { root: Quoted },
    #[strum(to_string = "if it was a worktree, run `git wt-guard restore {root}`")]
    RestoreIfWorktree { root: Quoted },
    #[strum(to_string = "run `{command}`")]
    Recover { command: RecoveryCommand },
    #[strum(to_string = "name its branch with --branch, or start anew: `{command}`")]
    NameBranchOrStartAnew { command: RecoveryCommand },
    #[strum(to_string = "create one with `git wt-guard add PATH -b BRANCH`")]
    AddWorktree,
    #[strum(to_string = "run `git -C {root} switch {branch}`")]
    SwitchToBranch { root: Quoted, branch: Quoted },
    #[strum(to_string = "see `git -C {root} config --worktree --list`")]
    SeeWorktreeConfig { root: Quoted },
    #[strum(to_string = "choose another path, or see `git wt-guard check --linked {root}`")]
    ChooseAnotherPath { root: Quoted },
    #[strum(to_string = "choose another")]
    ChooseAnotherBranch,
    #[strum(to_string = "nothing was left behind")]
    NothingLeftBehind,
    #[strum(to_string = "run this in the one that it belongs to")]
    RunInItsRepository,
    #[strum(to_string = "name its root, and its branch with --branch")]
    NameRootAndBranch,
    #[strum(to_string = "leave out --branch")]
    LeaveOutBranch,
    #[strum(to_string = "move it away")]
    MoveFileAway,
    #[strum(
        to_string = "`git wt-guard -h` lists the verbs; to test a path of that name, run `git wt-guard check {word}`"
    )]
    ListVerbsOrCheck { word: Quoted },
    #[strum(to_string = "to test a path, run `git wt-guard check PATH`")]
    CheckByHand,
    #[strum(
        to_string = "it must be the JSON of one tool call; to test a path by hand, run `git wt-guard check PATH`"
    )]
    SendToolCall,
    #[strum(to_string = "make it plain JSON, with no comments, and run this again")]
    MakePlainJson,
    #[strum(to_string = "correct it")]
    CorrectSettings,
    #[strum(to_string = "install git-upkeep in another folder")]
    InstallElsewhere,
    #[strum(to_string = "no settings were changed")]
    NoSettingsChanged,

    // These are about `git wt-prune`.
    #[strum(
        to_string = "`git worktree list` shows them; to prune the repositories under a folder, pass --all"
    )]
    ListWorktrees,
    #[strum(
        to_string = "`git wt-prune undo --list`, in the worktree's repository, shows those that there are"
    )]
    ListRemovals,
    #[strum(to_string = "make room with `{git} worktree move {root} {free}`, and run this again")]
    MoveWorktreeAway {
        git: GitAt,
        root: Quoted,
        free: Quoted,
    },
    #[strum(to_string = "make room with `mv {root} {free}`, and run this again")]
    MoveFolderAway { root: Quoted, free: Quoted },
    #[strum(to_string = "make room with `{git} branch -m {branch} {free}`, and run this again")]
    MoveBranchAway {
        git: GitAt,
        branch: Quoted,
        free: Quoted,
    },
    #[strum(to_string = "only the owner of those files, or root, can delete them")]
    DeleteAsOwner,
    #[strum(to_string = "rename it")]
    RenameBranch,
    #[strum(to_string = "unmount it")]
    Unmount,
    #[strum(to_string = "the worktree is as it was")]
    WorktreeUntouched,
    #[strum(to_string = "the rescue is untouched")]
    RescueUntouched,
    #[strum(to_string = "the rescue is whole, and the next run deletes the rest")]
    NextRunFinishes,

    // These are about `git alternates-fix`.
    #[strum(to_string = "to repair, run without -n: `git alternates-fix{arguments}`")]
    RunForReal { arguments: Arguments },
    #[strum(
        to_string = "name the folders that hold them, as in `git alternates-fix -n --release {folder} {above}`"
    )]
    NameRoots { folder: Quoted, above: Quoted },
    #[strum(to_string = "remove it first, or run `git worktree repair` after the move")]
    RemoveOrRepairWorktree,
    #[strum(to_string = "replace the symlink with a copy")]
    ReplaceObjectsSymlink,
    #[strum(to_string = "replace it with a copy, and run this again")]
    ReplacePackSymlink,
    #[strum(to_string = "point it at another remote with `git remote set-url`")]
    ChangeRemote,
    #[strum(to_string = "write the lender's objects folder into it, as one line of UTF-8")]
    RewriteAlternates,
    #[strum(to_string = "if no git is running there, remove {lock}")]
    RemoveAlternatesLock { lock: Quoted },
    #[strum(to_string = "if a `git gc` is running there, try again when it has finished")]
    TryAfterGc,
    #[strum(to_string = "run this again when it has finished")]
    WaitForGc,
    #[strum(to_string = "nothing is lost; run this again")]
    RunAgain,
    #[strum(to_string = "nothing is lost; run this again later")]
    RepeatRepairLater,
    #[strum(to_string = "free some disk space, or take only what is needed with --repack")]
    FreeDiskSpaceOrRepack,
    #[strum(to_string = "run this without --repack")]
    LeaveOutRepack,
    #[strum(
        to_string = "name a place on the same volume; or leave out --to, move it yourself, and then mend it"
    )]
    MoveByHand,
    #[strum(to_string = "wait until it has ended, or have it leave that folder")]
    WaitForProcess,
    #[strum(to_string = "run this outside the agent's sandbox")]
    LeaveSandbox,
    #[strum(to_string = "name a place that is free, and outside the folder")]
    NameFreePlace,
    #[strum(
        to_string = "move a folder that holds both, and have them name each other by relative paths"
    )]
    MoveWithGit,

    // These are about `git upkeep` and its `mend`.
    #[strum(to_string = "run `{git} upkeep mend{scope}`")]
    Mend { git: GitAt, scope: Arguments },
    #[strum(to_string = "`git upkeep --all` audits the repositories below this folder")]
    AuditBelow,
    #[strum(to_string = "if its repository has moved, mend a folder above both with --all")]
    MendAboveBoth,
    #[strum(to_string = "if you know that folder, run mend in it")]
    MendInItsFolder,
    #[strum(to_string = "move the folder back, or correct that setting")]
    MoveFolderBack,
    #[strum(to_string = "what a repair has replaced is on its repository's timeline")]
    RepairsAreOnTimeline,
    #[strum(to_string = "if the two belong together, run `{command}`")]
    LinkByHand { command: RecoveryCommand },
    #[strum(
        to_string = "if it has moved, run mend in its new place; if not, `{command}` brings it back"
    )]
    RestoreUnlessMoved { command: RecoveryCommand },
    #[strum(to_string = "to take it off the list here: `mv {admin} {free}`")]
    SetRegistrationAside { admin: Quoted, free: Quoted },
    #[strum(
        to_string = "`{git} alternates-fix --fetch` asks the remotes too, and --search a backup"
    )]
    FetchLostObjects { git: GitAt },
    #[strum(to_string = "if that is the one: `{git} config --fixed-value --replace-all{change}`")]
    SetRemoteUrl { git: GitAt, change: Arguments },
    #[strum(to_string = "`{git} status` says how to go on")]
    SeeStatus { git: GitAt },
    #[strum(to_string = "once the cause is gone, run `{git} upkeep save`")]
    SaveAgain { git: GitAt },
    #[strum(to_string = "run `{git} wt-guard install{options}`")]
    InstallHook { git: GitAt, options: Arguments },

    // These are about `git upkeep setup`.
    #[strum(to_string = "`git upkeep setup` installs the hook, and --root adds the schedule")]
    SetUp,
    #[strum(to_string = "with --root and a folder, setup also prunes and audits there each hour")]
    AddSchedule,
    #[strum(to_string = "run setup with a --root for each folder that is to be looked after")]
    NameRootsAgain,
    #[strum(
        to_string = "see that {scheduler} is running; `git upkeep setup` installs the job again"
    )]
    SetUpAgain { scheduler: String },
    #[strum(to_string = "setup starts afresh after `rm {file}`")]
    RemoveSetupRecord { file: Quoted },
    #[strum(to_string = "install all five programs of git-upkeep in one folder")]
    InstallAll,
    #[strum(to_string = "install cron, or leave out --root")]
    InstallCron,
    #[strum(to_string = "name a folder above")]
    NameOtherRoot,
}

impl serde::Serialize for Hint {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
