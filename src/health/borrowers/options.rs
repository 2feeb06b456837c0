//! How far a run goes.

use crate::borrowing::repair::RepairOptions;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub repair: RepairOptions,
    /// A lender that has moved along with its borrower is linked again.
    pub follows_moves: bool,
    /// A repository that borrows nothing is checked if one of its refs names no object.
    pub checks_all_refs: bool,
    /// A tracking ref whose commit is gone for good is set aside, also where nothing is fetched.
    pub clears_dead_refs: bool,
}

impl Options {
    pub const OF_UPKEEP: Self = Self {
        repair: RepairOptions {
            relink: false,
            repack: false,
            fetch: false,
            deep: false,
        },
        follows_moves: true,
        checks_all_refs: true,
        clears_dead_refs: true,
    };
}
