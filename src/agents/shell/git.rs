//! What a git command does, ours included.

use std::path::{Path, PathBuf};

use super::effect::{Effect, StashStep};
use super::options::Arguments;
use super::scope::{Scope, Word};
use crate::git::layout::{self, Dirs};
use crate::git::registry;
use crate::git::repo::Repo;
use crate::sys::identity;

/// These verbs change nothing, unless they are told to write their output to a file.
const READERS: &[&str] = &[
    "blame",
    "cat-file",
    "check-attr",
    "check-ignore",
    "cherry",
    "count-objects",
    "describe",
    "diff",
    "diff-files",
    "diff-index",
    "diff-tree",
    "for-each-ref",
    "grep",
    "help",
    "log",
    "ls-files",
    "ls-remote",
    "ls-tree",
    "merge-base",
    "name-rev",
    "range-diff",
    "rev-list",
    "rev-parse",
    "shortlog",
    "show",
    "show-branch",
    "show-ref",
    "status",
    "var",
    "version",
    "whatchanged",
];

/// These change one checkout. Others, such as `fetch` or `tag`, do the same from any worktree of a repository.
const OF_ONE_CHECKOUT: &[&str] = &[
    "add",
    "am",
    "apply",
    "checkout",
    "checkout-index",
    "cherry-pick",
    "clean",
    "commit",
    "merge",
    "mv",
    "pull",
    "read-tree",
    "rebase",
    "reset",
    "restore",
    "revert",
    "rm",
    "stage",
    "switch",
    "update-index",
];

const OPTIONS_WITH_VALUE: [&str; 6] = [
    "-C",
    "-c",
    "--git-dir",
    "--work-tree",
    "--namespace",
    "--config-env",
];

/// One git command, with the folder that it works in.
struct Call<'a> {
    verb: &'a str,
    words: &'a [Word],
    arguments: Arguments,
    scope: Scope,
    folder: Option<PathBuf>,
}

pub fn effects(words: &[Word], scope: &Scope) -> Vec<Effect> {
    let common = Arguments::read_leading(words, &OPTIONS_WITH_VALUE);
    let mut scope = scope.clone();
    for folder in common
        .values(&["-C"])
        .filter(|folder| folder.as_deref() != Some(""))
    {
        scope.cwd = scope.real(folder);
    }
    let Some((verb, words)) = common.operands.split_first() else {
        return Vec::new();
    };
    let Some(verb) = verb else {
        return vec![Effect::Unknown];
    };
    let arguments = Arguments::read(
        words,
        &[
            "-m",
            "--message",
            "-e",
            "--reason",
            "--release",
            "--to",
            "--root",
            "--file",
            "--exclude",
            "-b",
            "-B",
        ],
    );
    Call {
        verb,
        words,
        arguments,
        folder: checkout_folder(&common, &scope),
        scope,
    }
    .effects()
}

fn checkout_folder(common: &Arguments, scope: &Scope) -> Option<PathBuf> {
    let named = |option, variable| common.value(&[option]).or(scope.get(variable).map(Some));
    if let Some(work_tree) = named("--work-tree", "GIT_WORK_TREE") {
        return scope.real(&work_tree);
    }
    if let Some(git_dir) = named("--git-dir", "GIT_DIR") {
        let git_dir = scope.real(&git_dir)?;
        return layout::usual_work_tree(&Dirs::of(
            &layout::read_gitlink(&git_dir).unwrap_or(git_dir),
        )?);
    }
    scope
        .real(&Some(".".into()))
        .filter(|_| !scope.has_unknown_git_variable)
}

impl Call<'_> {
    fn effects(&self) -> Vec<Effect> {
        let has = |options: &[&str]| self.arguments.has(options);
        let only_pretends = has(&["-n", "--dry-run"]);
        let first = self.arguments.operand(0);
        match (self.verb, first) {
            _ if has(&["--help"]) => Vec::new(),
            _ if has(&["--output"]) => vec![Effect::Unknown],
            _ if READERS.contains(&self.verb) => Vec::new(),
            ("fetch", _) if !has(&["-u", "--update-head-ok"]) => Vec::new(),
            ("update-ref" | "symbolic-ref", Some("HEAD")) if self.arguments.operands.len() > 1 => {
                vec![self.change()]
            }
            ("branch", _) if self.renames_own_branch() => vec![self.change()],
            ("worktree", Some("add")) => {
                let root = self
                    .arguments
                    .operands
                    .get(1)
                    .and_then(|root| self.scope.real(root));
                vec![root.map_or(Effect::Unknown, Effect::AddsWorktree)]
            }
            ("add" | "clean" | "mv" | "rm", _) if only_pretends => Vec::new(),
            ("commit", _) if has(&["--dry-run"]) => Vec::new(),
            ("apply", _) if has(&["--check", "--stat", "--numstat"]) && !has(&["--apply"]) => {
                Vec::new()
            }
            ("clean", _) => self.clean(),
            _ if OF_ONE_CHECKOUT.contains(&self.verb) => vec![self.change()],
            ("stash", _) => self.stash(),
            ("worktree", Some("remove" | "move")) => vec![self.worktree_removal()],
            ("config", _) => self.config(),
            ("worktree" | "sparse-checkout", Some("list")) | ("bisect", Some("log")) => Vec::new(),
            ("remote" | "reflog" | "submodule", None | Some("show" | "get-url" | "status"))
                if self.knows_all() =>
            {
                Vec::new()
            }
            ("branch" | "tag", None) if self.knows_all() => Vec::new(),
            ("branch" | "tag", _)
                if has(&["-l", "--list", "--contains", "--merged", "--no-merged"]) =>
            {
                Vec::new()
            }
            ("bisect" | "sparse-checkout", _)
            | ("submodule", Some("add" | "deinit" | "update")) => vec![self.change()],
            ("fresh" | "upkeep" | "wt-guard" | "wt-prune" | "alternates-fix", _)
                if only_pretends || has(&["-h"]) =>
            {
                Vec::new()
            }
            ("fresh" | "upkeep" | "wt-guard", Some("check" | "log" | "show" | "status")) => {
                Vec::new()
            }
            ("upkeep", None) if self.knows_all() => Vec::new(),
            ("upkeep", Some(word)) if has(&["--all"]) && !["mend", "drop"].contains(&word) => {
                Vec::new()
            }
            ("fresh", Some("allow"))
            | ("upkeep", Some("drop"))
            | ("wt-guard", Some("uninstall")) => {
                vec![Effect::LowersGuard]
            }
            ("upkeep", Some("setup")) if has(&["--remove"]) => vec![Effect::LowersGuard],
            ("fresh", Some("fix" | "reset")) if self.arguments.operands.len() == 1 => {
                vec![self.change()]
            }
            ("fresh", Some("run")) if has(&["--reset"]) => vec![Effect::EndangersUnknown],
            ("alternates-fix", _) => {
                let released = self
                    .arguments
                    .value(&["--release"])
                    .and_then(|folder| self.scope.real(&folder));
                vec![released.map_or(Effect::Unknown, Effect::Releases)]
            }
            _ => vec![Effect::Unknown],
        }
    }

    fn renames_own_branch(&self) -> bool {
        let arguments = Arguments::read(self.words, &[]);
        arguments.has(&["-m", "-M", "--move"]) && arguments.operands.len() == 1
    }

    fn knows_all(&self) -> bool {
        self.words.iter().all(Option::is_some)
    }

    fn change(&self) -> Effect {
        match &self.folder {
            Some(folder) => Effect::ChangesCheckout {
                folder: folder.clone(),
                verb: self.verb.into(),
            },
            None => Effect::EndangersUnknown,
        }
    }

    /// With `-f` twice, it enters other repositories.
    fn clean(&self) -> Vec<Effect> {
        let mut effects = vec![self.change()];
        if let Some(folder) = &self.folder
            && self.arguments.count(&["-f", "--force"]) > 1
        {
            effects.push(Effect::RemovesBelow(folder.clone()));
            if self.arguments.has(&["-x", "-X"])
                && (self.arguments.has(&["-d"]) || !self.arguments.operands.is_empty())
            {
                let nested = worktrees_of(folder)
                    .into_iter()
                    .filter(|root| self.cleans_away(root, folder));
                effects.extend(nested.map(Effect::Removes));
            }
        }
        effects
    }

    /// A pattern of `--exclude` is taken to spare a worktree if it fits any name on the way there.
    fn cleans_away(&self, root: &Path, folder: &Path) -> bool {
        let Some(way) = root.strip_prefix(folder).ok().filter(|_| root != folder) else {
            return false;
        };
        let spares = |pattern: &Word| {
            let Some(pattern) = pattern else { return true };
            let mut globs = pattern
                .split('/')
                .filter_map(|part| glob::Pattern::new(part).ok());
            globs.any(|glob| way.iter().any(|name| glob.matches(&name.to_string_lossy())))
        };
        let named = &self.arguments.operands;
        let is_named = named.is_empty()
            || named
                .iter()
                .filter_map(|path| self.scope.real(path))
                .any(|path| root.starts_with(path));
        is_named && !self.arguments.values(&["-e", "--exclude"]).any(spares)
    }

    fn stash(&self) -> Vec<Effect> {
        // `git stash -- PATH` and `git stash -u` have no verb.
        let verb = match self.words.first() {
            Some(Some(word)) if !word.starts_with('-') => word.as_str(),
            Some(None) => return vec![self.change()],
            _ => "push",
        };
        let position = |operand: usize| match self.arguments.operands.get(operand) {
            None => Some(0),
            Some(name) => position_in_stash(name.as_deref()?),
        };
        let step = match verb {
            "list" | "show" => return Vec::new(),
            "push" | "save" => {
                let with_untracked =
                    self.arguments
                        .has(&["-u", "--include-untracked", "-a", "--all"]);
                Some(StashStep::Push { with_untracked })
            }
            "apply" => position(1).map(StashStep::Apply),
            "pop" => position(1).map(StashStep::Pop),
            "branch" => position(2).map(StashStep::Pop),
            "drop" => position(1).map(StashStep::Drop),
            "clear" => Some(StashStep::Clear),
            _ => None,
        };
        let mut effects = Vec::new();
        if let (Some(folder), Some(step)) = (self.folder.clone(), step) {
            effects.push(Effect::Stash { folder, step });
        }
        effects.push(if matches!(verb, "drop" | "clear") {
            Effect::Unknown
        } else {
            self.change()
        });
        effects
    }

    fn worktree_removal(&self) -> Effect {
        let Some(folder) = &self.folder else {
            return Effect::EndangersUnknown;
        };
        let name = self.arguments.operands.get(1).cloned().flatten();
        let by_its_end = name
            .as_deref()
            .and_then(|name| only_worktree_ending_in(name, folder));
        match (
            by_its_end.or_else(|| self.scope.real(&name)),
            self.arguments.operand(0),
        ) {
            (Some(root), Some("move")) => Effect::Moves(root),
            (Some(root), _) => Effect::Removes(root),
            (None, _) => Effect::RemovesSomeWorktree(folder.clone()),
        }
    }

    fn config(&self) -> Vec<Effect> {
        let arguments = Arguments::read(self.words, &["-f", "--file", "--type"]);
        const CHANGES: [&str; 6] = [
            "--unset",
            "--unset-all",
            "--remove-section",
            "--rename-section",
            "--edit",
            "-e",
        ];
        let is_named_reading = matches!(arguments.operand(0), Some("get" | "list"))
            || arguments.has(&["--get", "--get-all", "--get-regexp", "--list", "-l"]);
        let is_one_key = arguments.operands.len() == 1 && arguments.operand(0) != Some("edit");
        if is_named_reading || (is_one_key && !arguments.has(&CHANGES)) {
            return Vec::new();
        }
        let is_ours = |word: &String| {
            let key = word.to_lowercase();
            key == "wt-guard"
                || key.starts_with("wt-guard.")
                || key == "upkeep"
                || key == "upkeep.rescueexpire"
        };
        // The key is the first operand, or the second after a verb such as `set`.
        let has_verb = matches!(
            arguments.operand(0),
            Some("set" | "unset" | "remove-section" | "rename-section")
        );
        let key = arguments
            .operands
            .get(usize::from(has_verb))
            .cloned()
            .flatten();
        vec![if key.as_ref().is_some_and(is_ours) {
            Effect::LowersGuard
        } else {
            Effect::Unknown
        }]
    }
}

/// Reads `2` and `stash@{2}`.
fn position_in_stash(name: &str) -> Option<usize> {
    match name.trim_start_matches("refs/").strip_prefix("stash") {
        Some("") => Some(0),
        Some(rest) => rest.strip_prefix("@{")?.strip_suffix('}')?.parse().ok(),
        None => name.parse().ok(),
    }
}

/// Git takes the last parts of a worktree's path for its name, if they fit no other.
fn only_worktree_ending_in(name: &str, folder: &Path) -> Option<PathBuf> {
    if name.starts_with(['/', '.']) && name.contains('/') {
        return None;
    }
    let mut fitting = worktrees_of(folder)
        .into_iter()
        .filter(|root| root.ends_with(name));
    let root = fitting.next()?;
    fitting.next().is_none().then(|| identity::resolve(&root))
}

fn worktrees_of(folder: &Path) -> Vec<PathBuf> {
    let listed = Repo::containing(folder).and_then(|repo| registry::list(&repo.common_dir));
    listed
        .unwrap_or_default()
        .into_iter()
        .filter_map(|listed| listed.root)
        .collect()
}
