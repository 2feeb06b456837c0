//! The command line of `git alternates-fix`.

use std::path::PathBuf;

use clap::Parser;

use crate::borrowing::repair::RepairOptions;
use crate::health::borrowers::Options;
use crate::health::relocation::Borrowers;

/// Find and repair clones whose borrowed objects have moved, or are about to
///
/// A clone made with --shared or --reference reads objects from another repository, its lender, by a path in
/// objects/info/alternates. When the lender moves, git says "unable to normalize alternate object path". This command
/// finds the lender again, hard-links or copies its objects, proves that the clone stands alone, and only then sets
/// the alternates file aside. It only adds objects: no ref, index or working file changes. With -n it is an audit.
#[derive(Parser, Debug)]
#[command(name = "git-alternates-fix", after_long_help = include_str!("help.txt"))]
#[command(override_usage = "git alternates-fix [REPO...] [OPTIONS]
       git alternates-fix --all [ROOT...] [OPTIONS]
       git alternates-fix --release DIR [ROOT...] [OPTIONS]")]
pub struct Args {
    /// The repositories; with --all or --release, the roots to search [default: .]
    #[arg(value_name = "REPO")]
    pub paths: Vec<PathBuf>,
    /// Work on every repository under the roots
    #[arg(long)]
    pub all: bool,
    /// Detach every borrower that would break if DIR were moved or deleted
    #[arg(long, value_name = "DIR")]
    pub release: Option<PathBuf>,
    /// With --release, also move DIR here, and mend every link and local remote that names it
    #[arg(long, value_name = "NEW", requires = "release")]
    pub to: Option<PathBuf>,
    /// Make healthy borrowers self-contained too
    #[arg(long)]
    pub detach: bool,
    /// Point a dead entry at the lender's new place, and keep borrowing
    #[arg(long, conflicts_with_all = ["detach", "repack"])]
    pub relink: bool,
    /// Take only the objects that a borrower needs, as one pack
    #[arg(long)]
    pub repack: bool,
    /// Also look for lost objects in the repositories under DIR
    #[arg(long, value_name = "DIR")]
    pub search: Vec<PathBuf>,
    /// Also fetch lost objects from the remotes
    #[arg(long)]
    pub fetch: bool,
    /// Walk all history, without trusting that a lender is whole
    #[arg(long)]
    pub deep: bool,
}

impl Args {
    /// Gives what `--to` is to do with the borrowers.
    pub fn borrowers(&self) -> Borrowers {
        if self.relink {
            Borrowers::RelinkAll
        } else if self.detach {
            Borrowers::DetachAll
        } else {
            Borrowers::DetachOutside
        }
    }

    pub fn options(&self) -> Options {
        let repair = RepairOptions {
            // With --to, the flag is about the entries that the move itself would break.
            relink: self.relink && self.to.is_none(),
            repack: self.repack,
            fetch: self.fetch,
            deep: self.deep,
        };
        Options {
            repair,
            ..Options::default()
        }
    }
}
