//! Reads the inputs from wherever the command line says.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::edits::{self, Edits};
use super::list::{self, ListedPath};
use super::naming::Namer;
use super::patch::{Patch, PatchContent, PatchFault};
use crate::commands::context::Context;
use crate::commands::fresh::args::CheckArgs;
use crate::commands::fresh::checkout::Checkout;
use crate::error::{Error, Hint, Result};
use crate::history::likeness;
use crate::history::overrides::{self, Grantee, Override};
use crate::history::ticket::Ticket;
use crate::sys::path_list::PathList;
use crate::sys::{files, input, paths};
use crate::text::show;

/// After so many seconds of silence on stdin, we say what we are waiting for.
const PATIENCE: i64 = 2;

/// All paths start at the top of the worktree.
#[derive(Default)]
pub struct Inputs {
    pub planned: PathList,
    /// The new files of the patch that are large enough to be a copy. The others count by their path alone.
    pub new_files: Vec<(PathBuf, PatchContent)>,
    /// What the patch deletes or moves away.
    pub removed: PathList,
    pub edits: Edits,
    pub ticket: Option<Ticket>,
    pub overrides: Vec<Override>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stdin {
    Ours,
    /// It belongs to the command that we run.
    LeftAlone,
}

impl Inputs {
    pub fn read(
        checkout: &Checkout,
        args: &CheckArgs,
        stdin: Stdin,
        context: &Context,
    ) -> Result<Self> {
        let list_file = list_file(args, stdin)?;
        let mut inputs = Self {
            overrides: overrides::of_checkout(&checkout.repo)?,
            ..Self::default()
        };
        let mut namer = Namer::new(&checkout.root);
        for path in &args.paths {
            inputs.planned.push(&namer.name(&checkout.start, path)?);
        }
        if let Some(file) = list_file {
            let text = input::decode(read_file(file, "planned paths", context)?);
            if !args.nul && list::is_unmarked_utf16(&text) {
                let message = format!(
                    "the list {} looks like UTF-16 with no byte order mark",
                    describe(file)
                );
                return Err(Error::new(message).hint(Hint::SaveListAsUtf8));
            }
            for listed in list::paths(&text, args.nul) {
                inputs
                    .planned
                    .push(&namer.name(&checkout.start, &as_meant(listed, &checkout.start))?);
            }
        }
        if let Some(file) = &args.patch {
            let text = input::decode(read_file(file, "a patch", context)?);
            inputs.add_patch(&text, file, checkout, &mut namer)?;
        }
        if let Some(file) = &args.ticket {
            let ticket = Ticket::new(read_file(file, "a ticket", context)?, file)?;
            inputs.overrides.extend(overrides::load(
                &checkout.repo,
                &Grantee::of_ticket(&ticket),
            )?);
            inputs.ticket = Some(ticket);
        }
        Ok(inputs)
    }

    fn add_patch(
        &mut self,
        text: &[u8],
        file: &Path,
        checkout: &Checkout,
        namer: &mut Namer,
    ) -> Result<()> {
        let mut patch = Patch::new(text);
        let is_meant_to_revert = edits::is_declared_revert(text);
        while let Some(change) = patch
            .next_file()
            .map_err(|fault| malformed(fault, text, file))?
        {
            // As for `git apply`, the paths of a git diff start at the top level.
            let from = if change.is_from_git {
                &checkout.root
            } else {
                &checkout.start
            };
            let old = change.old.map(|path| namer.name(from, &path)).transpose()?;
            let new = change.new.map(|path| namer.name(from, &path)).transpose()?;
            if !is_meant_to_revert {
                self.edits.add(old.as_deref(), new.as_deref(), change.hunks);
            }
            if let Some(path) = &old {
                self.planned.push(path);
                if old != new {
                    self.removed.push(path);
                }
            }
            let Some(path) = new else { continue };
            self.planned.push(&path);
            match change.content {
                Some(PatchContent::Bytes(bytes)) if likeness::is_tiny(&bytes) => {}
                Some(content) => self.new_files.push((path, content)),
                None => {}
            }
        }
        Ok(())
    }
}

/// Says where the list of planned paths comes from. With no word about planned paths, that is stdin.
fn list_file(args: &CheckArgs, stdin: Stdin) -> Result<Option<&Path>> {
    let files = [&args.paths_from, &args.patch, &args.ticket];
    let readers_of_stdin = files
        .into_iter()
        .flatten()
        .filter(|file| input::is_stdin(file))
        .count();
    if readers_of_stdin > 0 && stdin == Stdin::LeftAlone {
        return Err(Error::usage("`run` leaves stdin to CMD").hint(Hint::NameFileForStdin));
    }
    if readers_of_stdin > 1 {
        return Err(Error::usage("only one option can read stdin").hint(Hint::NameFileForOthers));
    }
    if let Some(file) = &args.paths_from {
        return Ok(Some(file));
    }
    let was_told = args.no_stdin || !args.paths.is_empty() || args.patch.is_some();
    let stdin_is_free =
        stdin == Stdin::Ours && readers_of_stdin == 0 && !input::stdin_is_terminal();
    Ok((!was_told && stdin_is_free).then_some(Path::new("-")))
}

fn read_file(file: &Path, what: &str, context: &Context) -> Result<Vec<u8>> {
    if input::is_stdin(file) && input::stdin_stays_silent(PATIENCE) {
        let why =
            format!("waiting for {what} on stdin; with none to give, pass --no-stdin or close it");
        context.activity.explain_wait(&why);
    }
    input::read_argument(file)
}

/// Stray blanks and backslashes are forgiven, unless a file really has that name.
fn as_meant(listed: ListedPath, start: &Path) -> PathBuf {
    match listed {
        ListedPath::Exact(path) => path,
        ListedPath::Typed(typed) => {
            let tidy = paths::tidy(typed);
            if tidy != typed && files::exists(&start.join(typed)) {
                typed.into()
            } else {
                tidy
            }
        }
    }
}

fn describe(file: &Path) -> String {
    if input::is_stdin(file) {
        "on stdin".into()
    } else {
        show(file)
    }
}

fn malformed(fault: PatchFault, text: &[u8], file: &Path) -> Error {
    let why = if text.contains_str("\x1b[") {
        "it has colour codes; make it with --no-color".into()
    } else {
        input::explain_nul(text).map_or(fault.to_string(), str::to_owned)
    };
    Error::new(format!("the patch {} is malformed: {why}", describe(file)))
        .hint(Hint::GiveWholePatch)
}
