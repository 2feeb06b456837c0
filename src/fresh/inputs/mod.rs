//! What the caller says the job is about to do: planned paths, a patch and a ticket.

mod list;
mod patch;
pub mod ticket;

use std::collections::HashSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
pub use patch::Content;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use ticket::Ticket;

use super::args::CheckArgs;
use super::overrides::{self, Override};
use super::survey::Checkout;
use crate::error::{Error, Result};
use crate::sys::paths::{self, show};
use crate::sys::{files, input};
use crate::ui::Ui;

/// All paths are relative to the top of the worktree.
#[derive(Default)]
pub struct Inputs {
    pub planned: Vec<PathBuf>,
    pub new_files: Vec<(PathBuf, Content)>,
    /// What the patch deletes or moves away.
    pub removed: Vec<PathBuf>,
    pub ticket: Option<Ticket>,
    pub overrides: Vec<Override>,
}

pub fn read(checkout: &Checkout, args: &CheckArgs, stdin_is_ours: bool, ui: &Ui) -> Result<Inputs> {
    let named = [&args.paths_from, &args.patch, &args.ticket];
    match named
        .into_iter()
        .flatten()
        .filter(|file| input::is_stdin(file))
        .count()
    {
        1.. if !stdin_is_ours => {
            return Err(Error::usage("`run` leaves stdin to CMD").hint("name a file instead of -"));
        }
        2.. => {
            return Err(
                Error::usage("only one option can read stdin").hint("name a file for the others")
            );
        }
        _ => {}
    }
    let mut inputs = Inputs::default();
    for path in &args.paths {
        inputs
            .planned
            .push(in_worktree(checkout, &checkout.start, path)?);
    }

    let told = args.no_stdin
        || !args.paths.is_empty()
        || args.paths_from.is_some()
        || args.patch.is_some();
    let stdin_is_free = stdin_is_ours && !args.ticket.as_deref().is_some_and(input::is_stdin);
    let by_default =
        (!told && stdin_is_free && !std::io::stdin().is_terminal()).then(|| Path::new("-"));
    if let Some(file) = args.paths_from.as_deref().or(by_default) {
        for (path, literal) in list::parse(read_file(file, "planned paths", ui)?, args.nul) {
            let path = if literal || files::exists(&checkout.start.join(&path)) {
                path
            } else {
                tidy(&path)
            };
            inputs
                .planned
                .push(in_worktree(checkout, &checkout.start, &path)?);
        }
    }

    if let Some(file) = &args.patch {
        let text = input::decode(read_file(file, "a patch", ui)?);
        let changes = patch::parse(&text).map_err(|why| {
            let why = if text.contains_str("\x1b[") {
                "it has colour codes; make it with --no-color".into()
            } else {
                why
            };
            let name = if input::is_stdin(file) {
                "on stdin".into()
            } else {
                show(file)
            };
            Error::new(format!("the patch {name} is malformed: {why}"))
                .hint("give a whole git, unified or Codex patch")
        })?;
        for change in changes {
            // As for `git apply`, the paths of a git diff start at the top level.
            let from = if change.from_top {
                &checkout.root
            } else {
                &checkout.start
            };
            let place = |path: Option<PathBuf>| {
                path.map(|path| in_worktree(checkout, from, &path))
                    .transpose()
            };
            let (old, new) = (place(change.old)?, place(change.new)?);
            inputs
                .removed
                .extend(old.clone().filter(|old| Some(old) != new.as_ref()));
            inputs.new_files.extend(new.clone().zip(change.content));
            inputs.planned.extend(old.into_iter().chain(new));
        }
    }

    if let Some(file) = &args.ticket {
        let ticket = Ticket::new(read_file(file, "a ticket", ui)?, file)?;
        inputs.overrides = overrides::load(&checkout.repo, &ticket)?;
        inputs.ticket = Some(ticket);
    }
    let mut seen = HashSet::new();
    inputs
        .planned
        .retain(|path| !path.as_os_str().is_empty() && seen.insert(path.clone()));
    Ok(inputs)
}

fn read_file(file: &Path, what: &str, ui: &Ui) -> Result<Vec<u8>> {
    if input::is_stdin(file) {
        let stdin = std::io::stdin();
        if poll(
            &mut [PollFd::new(&stdin, PollFlags::IN)],
            Some(&Timespec {
                tv_sec: 2,
                tv_nsec: 0,
            }),
        ) == Ok(0)
        {
            ui.note(format!(
                "waiting for {what} on stdin; with none to give, pass --no-stdin or close it"
            ));
        }
    }
    input::read_argument(file)
}

/// A typed path without the blanks around it and with the slashes that git uses.
pub fn tidy(path: &Path) -> PathBuf {
    paths::from_bytes(&paths::bytes(path).trim().replace("\\", "/"))
}

/// `path`, which starts at `from` unless it is absolute, as git names it.
pub fn in_worktree(checkout: &Checkout, from: &Path, path: &Path) -> Result<PathBuf> {
    let folded = paths::fold(&from.join(path));
    // The last part stays as it is: a tracked symlink is a path of its own.
    let real = paths::resolve(paths::parent(&folded)).join(folded.file_name().unwrap_or_default());
    let real = if paths::resolve(&real) == checkout.root {
        checkout.root.clone()
    } else {
        real
    };
    let refuse = |place: &str| {
        Error::usage(format!("the path {} is {place}", show(path))).hint(format!(
            "name a file of the worktree {}",
            show(&checkout.root)
        ))
    };
    match real.strip_prefix(&checkout.root) {
        _ if matches!(paths::bytes(path), [_, b':', b'/' | b'\\', ..]) => {
            Err(refuse("outside the worktree"))
        }
        Ok(inside) if inside.iter().any(|part| part.eq_ignore_ascii_case(".git")) => {
            Err(refuse("inside .git"))
        }
        Ok(inside) => Ok(inside.components().collect()),
        Err(_) => Err(refuse("outside the worktree")),
    }
}
