//! What a search finds, and what it could not look at.

use std::fmt::{self, Display};
use std::path::PathBuf;

use jiff::Timestamp;

use crate::git::ObjectId;
use crate::history::likeness::SAME;
use crate::history::overrides::Override;
use crate::text::{count, show};

/// Where we met the path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Planned,
    Ticket,
    Uncommitted,
    /// It is in a commit that the base lacks.
    Committed,
    Ignored,
}

/// What a path has to do with a deleted file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resemblance {
    SamePath,
    Content {
        percent: u8,
    },
    /// The path is the same but for case, a diff's prefix or the spelling of a module.
    NearPath,
    InDeletedFolder,
    /// This is a leftover `.pyc`, which Python still imports.
    Compiled,
}

impl Resemblance {
    /// Whether it makes a file the deleted one, and not only a relative.
    pub fn is_decisive(self) -> bool {
        matches!(self, Self::SamePath | Self::Content { percent: SAME.. })
    }
}

#[derive(Clone, Debug)]
pub struct Resurrection {
    pub path: PathBuf,
    pub origin: Origin,
    pub resemblance: Resemblance,
    /// The file or folder that went.
    pub deleted: PathBuf,
    pub deleted_in: ObjectId,
    pub deleted_at: Timestamp,
    pub renamed_to: Option<PathBuf>,
    pub allowed: Option<Override>,
}

impl Resurrection {
    /// Whether this says more than another finding about the same path.
    pub(super) fn outranks(&self, other: &Self) -> bool {
        self.weight() > other.weight()
    }

    fn weight(&self) -> (bool, u8) {
        let is_about_the_job = !matches!(self.origin, Origin::Committed | Origin::Ignored);
        let closeness = match self.resemblance {
            Resemblance::SamePath => u8::MAX,
            Resemblance::Content { percent } => percent,
            _ => 0,
        };
        (is_about_the_job, closeness)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Gap {
    ShallowHistory,
    MissingTrees,
    Submodule(PathBuf),
    BinaryFileLeftOut,
    /// So many new files were beyond the amount of text that is compared line by line.
    TooMuchNewText(usize),
    AbsentOldFiles(usize),
}

impl Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const ONLY_IDENTICAL: &str = "could be compared only for being identical";
        match self {
            Self::ShallowHistory => f.write_str(
                "history is cut off in this shallow clone, so older deletions cannot be seen",
            ),
            Self::MissingTrees => {
                f.write_str("this partial clone lacks the trees that would show what was deleted")
            }
            Self::Submodule(path) => {
                write!(
                    f,
                    "planned paths in the submodule {} need a check of their own there",
                    show(path)
                )
            }
            Self::BinaryFileLeftOut => f.write_str(
                "the patch leaves out a new binary file; make it with `git diff --binary`",
            ),
            Self::TooMuchNewText(files) => {
                write!(f, "{} {ONLY_IDENTICAL}", count(*files, "new file"))
            }
            Self::AbsentOldFiles(files) => {
                write!(f, "{} {ONLY_IDENTICAL}", count(*files, "absent old file"))
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Resurrections {
    pub found: Vec<Resurrection>,
    pub gaps: Vec<Gap>,
}
