//! Borrowed objects. A *borrower* reads objects from a *lender*, by a path in `objects/info/alternates`. A *store* is
//! one folder of objects, and a *donor* is a store in which lost objects are found again.

mod alternates_file;
pub mod at_stake;
pub mod audit;
pub mod audited;
pub mod borrower;
pub mod chain;
pub mod connectivity;
pub mod dependents;
pub mod donors;
pub mod lender;
pub mod moved;
mod reach;
pub mod release;
pub mod repair;
pub mod roots;
pub mod store;
mod walk;
