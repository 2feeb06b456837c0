//! What `status` and `mend` are about, also where git itself can no longer tell.

use super::args::ScopeArgs;
use super::here::Here;
use crate::commands::context::Context;
use crate::error::{Error, ErrorKind, Hint, Result};
use crate::git::find::Unreadable;
use crate::health::audit::Auditor;
use crate::health::scope::Extent;
use crate::sys::files;
use crate::text::show;

pub fn extent_of(args: &ScopeArgs, context: &Context) -> Result<Extent> {
    if args.all {
        return Ok(Extent::Below(args.roots.clone()));
    }
    if let Some(word) = args.roots.first() {
        let message = format!(
            "{} is no verb, and a folder to search needs --all",
            show(word)
        );
        return Err(Error::usage(message).hint(Hint::SeeHelp));
    }
    let cwd = context.cwd.require()?;
    let top = cwd
        .ancestors()
        .find(|folder| files::exists(&folder.join(".git")));
    if let Some(extent) = top.and_then(Extent::of_loose_folder) {
        return Ok(extent);
    }
    let error = match Here::of_caller(context) {
        Ok(here) => return Ok(Extent::of_repository(&here.repo)),
        Err(error) => error,
    };
    if top.is_none() && error.kind() == ErrorKind::NotARepository {
        return Ok(Extent::Machine);
    }
    Ok(Extent::Unreadable(Unreadable {
        path: top.unwrap_or(cwd).into(),
        error,
    }))
}

pub fn auditor(context: &Context) -> Auditor<'_> {
    Auditor {
        cwd: &context.cwd,
        clock: context.clock,
        activity: &context.activity,
    }
}
