//! `catalog`: writes the catalog from git.

use serde::Serialize;

use crate::commands::context::Context;
use crate::commands::fresh::checkout::Checkout;
use crate::commands::verb::{Planned, Report, Verb};
use crate::error::Result;
use crate::git::repo::Repo;
use crate::git::{StoredId, abbreviate};
use crate::rescue::lifetime::Terms;
use crate::rescue::repair;
use crate::text::{ReportPath, Tense, count};
use crate::ui::Ui;
use crate::worktree::catalog::{self, NewCatalog};

pub struct WriteCatalog<'a> {
    pub checkout: &'a Checkout,
}

#[derive(Serialize)]
pub struct CatalogWritten {
    path: ReportPath,
    head: StoredId,
    files: usize,
    #[serde(skip)]
    tense: Tense,
}

impl Verb for WriteCatalog<'_> {
    type Plan = NewCatalog;
    type Report = CatalogWritten;

    fn plan(&mut self, _context: &Context) -> Result<Planned<Self>> {
        NewCatalog::of(&self.checkout.repo, self.checkout.head()?).map(Planned::Go)
    }

    fn preview(&mut self, new: NewCatalog, _context: &Context) -> Result<CatalogWritten> {
        Ok(self.report(&new, Tense::Would))
    }

    fn apply(&mut self, new: NewCatalog, context: &Context) -> Result<CatalogWritten> {
        write_catalog(&new, &self.checkout.repo, context)?;
        Ok(self.report(&new, Tense::Did))
    }
}

/// A catalog that another tool wrote goes on the timeline first.
pub fn write_catalog(new: &NewCatalog, repo: &Repo, context: &Context) -> Result<()> {
    if catalog::is_foreign(repo)? {
        repair::save_file(
            repo,
            repo.root()?,
            catalog::PATH.as_ref(),
            Terms::read(repo.settings()?, context.now())?,
        )?;
    }
    new.write(repo)
}

impl WriteCatalog<'_> {
    fn report(&self, new: &NewCatalog, tense: Tense) -> CatalogWritten {
        let path = self.checkout.root.join(catalog::PATH).into();
        CatalogWritten {
            path,
            head: new.head,
            files: new.files.len(),
            tense,
        }
    }
}

impl Report for CatalogWritten {
    fn show(&self, ui: &Ui) {
        let verb = self.tense.pick("wrote", "would write");
        ui.say(format!(
            "{verb} {}: {} at {}",
            catalog::PATH,
            count(self.files, "file"),
            abbreviate(self.head.0)
        ));
    }
}
