//! `check`: the hook's judgement for people and dispatchers, and a closer look at a sound worktree.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::args::CheckArgs;
use crate::commands::context::Context;
use crate::commands::locate::locate;
use crate::commands::verb::Report;
use crate::error::{Error, ErrorKind, Hint, Result};
use crate::git::refs;
use crate::git::repo::Repo;
use crate::rescue::remains::Remains;
use crate::sys::{files, paths};
use crate::text::{ReportPath, show};
use crate::ui::{Tone, Ui};
use crate::worktree::gitlink::RootState;

#[derive(Serialize)]
pub struct Checked {
    paths: Vec<Judgement>,
}

pub struct Judgement {
    path: PathBuf,
    root: Option<PathBuf>,
    standing: PathState,
    warnings: Vec<Warning>,
}

enum PathState {
    Unguarded,
    WholeRepository,
    Sound {
        branch: Option<String>,
    },
    Broken(Box<Remains>),
    /// Its settings send git from `root` to another folder, or to none.
    Redirected {
        root: PathBuf,
        target: Option<PathBuf>,
    },
    NotLinked,
    WrongBranch {
        root: PathBuf,
        actual: Option<String>,
        wanted: String,
    },
}

#[derive(strum::Display)]
enum Warning {
    #[strum(to_string = "its branch {branch} has no commit, or has been deleted")]
    NoCommit { branch: String },
    #[strum(to_string = "it has no index; `git reset` there makes one and changes no file")]
    NoIndex,
}

pub fn check(args: &CheckArgs, context: &Context) -> Result<Checked> {
    let here = [PathBuf::from(".")];
    let typed = if args.paths.is_empty() {
        &here
    } else {
        args.paths.as_slice()
    };
    let mut paths = Vec::new();
    for path in typed {
        paths.push(judge(
            &context.cwd.resolve(path)?,
            args.linked,
            args.branch.as_deref(),
            context,
        )?);
    }
    Ok(Checked { paths })
}

/// As [`check`], where the first path stands in the place of a verb. A mistyped `instal` must not pass as a path in
/// which all is well.
pub fn check_without_verb(args: &CheckArgs, context: &Context) -> Result<Checked> {
    let checked = check(args, context)?;
    if let (Some(word), Some(first)) = (args.paths.first(), checked.paths.first())
        && paths::bytes(word)
            .iter()
            .all(|byte| byte.is_ascii_alphabetic() || *byte == b'-')
        && !files::exists(&first.path)
        && first.is_ok()
    {
        let message = format!("{} is not a verb, and there is no such path", show(word));
        return Err(Error::usage(message).hint(Hint::ListVerbsOrCheck { word: word.into() }));
    }
    Ok(checked)
}

/// `path` is real.
pub fn judge(
    path: &Path,
    must_be_linked: bool,
    branch: Option<&str>,
    context: &Context,
) -> Result<Judgement> {
    let expected = locate(path, &[], context)?;
    let mut warnings = Vec::new();
    let standing = match &expected {
        None => PathState::Unguarded,
        Some(expected) => match &expected.state {
            RootState::Whole(_) => PathState::WholeRepository,
            RootState::Linked(dirs) => look_closer(&expected.root, &dirs.git_dir, &mut warnings)?,
            RootState::Broken(flaw) => PathState::Broken(Box::new(Remains::find(expected, flaw))),
        },
    };
    let root = expected.map(|expected| expected.root);
    let mut judgement = Judgement {
        path: path.into(),
        root,
        standing,
        warnings,
    };
    if must_be_linked
        && matches!(
            judgement.standing,
            PathState::Unguarded | PathState::WholeRepository
        )
    {
        judgement.standing = PathState::NotLinked;
    }
    if let Some(wanted) = branch.map(refs::short)
        && judgement.is_ok()
    {
        let actual = branch_at(path)?;
        if actual.as_deref() != Some(wanted) {
            judgement.standing = PathState::WrongBranch {
                root: path.into(),
                actual,
                wanted: wanted.into(),
            };
        }
    }
    Ok(judgement)
}

/// Tests what the hook has no time for.
fn look_closer(root: &Path, admin: &Path, warnings: &mut Vec<Warning>) -> Result<PathState> {
    let repo = Repo::open(admin, Some(root))?.trusted()?;
    let head = refs::head(&repo)?;
    if let (Some(branch), None) = (head.branch.clone(), head.commit) {
        warnings.push(Warning::NoCommit { branch });
    }
    if !repo.index_path().exists() {
        warnings.push(Warning::NoIndex);
    }
    if repo.work_tree.as_deref() != Some(root) {
        return Ok(PathState::Redirected {
            root: root.into(),
            target: repo.work_tree,
        });
    }
    Ok(PathState::Sound {
        branch: head.branch,
    })
}

fn branch_at(path: &Path) -> Result<Option<String>> {
    let folder = path
        .ancestors()
        .find(|folder| folder.is_dir())
        .unwrap_or(path);
    match Repo::containing(folder) {
        Ok(repo) => Ok(refs::head(&repo)?.branch),
        Err(error) if error.kind() == ErrorKind::NotARepository => Ok(None),
        Err(error) => Err(error),
    }
}

impl Judgement {
    pub fn is_ok(&self) -> bool {
        matches!(
            self.standing,
            PathState::Unguarded | PathState::WholeRepository | PathState::Sound { .. }
        )
    }

    fn state(&self) -> &'static str {
        match &self.standing {
            PathState::Unguarded => "unguarded",
            PathState::WholeRepository => "repository",
            PathState::Sound { .. } => "sound",
            PathState::Broken(remains) => remains.flaw.name(),
            PathState::Redirected { .. } => "redirected",
            PathState::NotLinked => "not-linked",
            PathState::WrongBranch { .. } => "wrong-branch",
        }
    }

    fn hint(&self) -> Option<Hint> {
        match &self.standing {
            PathState::Unguarded | PathState::WholeRepository | PathState::Sound { .. } => None,
            PathState::Broken(remains) => Some(Hint::Recover {
                command: remains.recovery_command(),
            }),
            PathState::Redirected { root, .. } => {
                Some(Hint::SeeWorktreeConfig { root: root.into() })
            }
            PathState::NotLinked => Some(Hint::AddWorktree),
            PathState::WrongBranch { root, wanted, .. } => Some(Hint::SwitchToBranch {
                root: root.into(),
                branch: wanted.into(),
            }),
        }
    }
}

impl Display for Judgement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.standing {
            PathState::Unguarded => f.write_str("no linked worktree is expected here"),
            PathState::WholeRepository => f.write_str("a whole repository"),
            PathState::Sound { branch } => {
                write!(
                    f,
                    "a sound worktree on {}",
                    branch.as_deref().unwrap_or("a detached HEAD")
                )
            }
            PathState::Broken(remains) if remains.root == self.path => {
                write!(
                    f,
                    "not really there: {}; {}",
                    remains.flaw,
                    remains.whereabouts()
                )
            }
            PathState::Broken(remains) => {
                write!(f, "{}; {}", remains.problem(), remains.whereabouts())
            }
            PathState::Redirected { target, .. } => {
                write!(
                    f,
                    "its settings make git work on {}",
                    target.as_deref().map_or("no worktree".into(), show)
                )
            }
            PathState::NotLinked => f.write_str("it is not in a linked worktree"),
            PathState::WrongBranch { actual, wanted, .. } => {
                write!(
                    f,
                    "it is on {}, not on {wanted}",
                    actual.as_deref().unwrap_or("no branch")
                )
            }
        }
    }
}

impl Serialize for Judgement {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields {
            path: ReportPath,
            root: Option<ReportPath>,
            state: &'static str,
            message: String,
            hint: Option<Hint>,
        }
        let fields = Fields {
            path: self.path.as_path().into(),
            root: self.root.as_ref().map(ReportPath::from),
            state: self.state(),
            message: self.to_string(),
            hint: self.hint(),
        };
        fields.serialize(serializer)
    }
}

impl Report for Checked {
    fn show(&self, ui: &Ui) {
        let (good, bad) = if ui.is_terminal() {
            ("✓", "✗")
        } else {
            ("OK:", "FAIL:")
        };
        for judgement in &self.paths {
            let text = format!("{}: {judgement}", show(&judgement.path));
            if judgement.is_ok() {
                ui.say(format!("{} {text}", ui.paint(Tone::Good, good)));
            } else {
                ui.line(format!("{} {text}", ui.paint(Tone::Bad, bad)));
            }
            judgement
                .warnings
                .iter()
                .for_each(|warning| ui.warn(warning));
            ui.hints(&judgement.hint());
        }
    }

    fn exit_status(&self) -> u8 {
        if self.paths.iter().all(Judgement::is_ok) {
            0
        } else {
            1
        }
    }
}
