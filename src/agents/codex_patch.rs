//! The lines of Codex's `apply_patch` format, for the hook and for `git fresh --patch`.

use std::path::Path;

use bstr::ByteSlice;

use crate::sys::paths;

#[derive(Debug, PartialEq)]
pub enum PatchLine<'a> {
    Begin,
    End,
    AddFile(&'a Path),
    UpdateFile(&'a Path),
    DeleteFile(&'a Path),
    MoveTo(&'a Path),
    UnknownHeader,
    /// A line that the patch adds, without its `+`.
    Added(&'a [u8]),
    /// Context, a removed line, the start of a hunk, or `*** End of File`.
    Other,
}

impl<'a> PatchLine<'a> {
    /// Codex accepts a header with blanks around it.
    pub fn read(line: &'a [u8]) -> Self {
        if let Some(text) = line.strip_prefix(b"+") {
            return Self::Added(text);
        }
        let trimmed = line.trim();
        let named = |header: &str| {
            Some(paths::from_bytes(
                trimmed.strip_prefix(header.as_bytes())?.trim(),
            ))
        };
        if let Some(path) = named("*** Add File:") {
            Self::AddFile(path)
        } else if let Some(path) = named("*** Update File:") {
            Self::UpdateFile(path)
        } else if let Some(path) = named("*** Delete File:") {
            Self::DeleteFile(path)
        } else if let Some(path) = named("*** Move to:") {
            Self::MoveTo(path)
        } else if trimmed.starts_with(b"*** End Patch") {
            Self::End
        } else if trimmed.ends_with(b"*** Begin Patch") {
            // A shell command that passes the patch may stand before it on the same line.
            Self::Begin
        } else if line.starts_with(b"*** ") && trimmed != b"*** End of File" {
            Self::UnknownHeader
        } else {
            Self::Other
        }
    }

    pub fn starts_file(&self) -> bool {
        matches!(
            self,
            Self::AddFile(_) | Self::UpdateFile(_) | Self::DeleteFile(_)
        )
    }
}
