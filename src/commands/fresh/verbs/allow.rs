//! `allow`: records the permission of a ticket or of this branch to bring back deleted paths.

use jiff::Timestamp;
use serde::Serialize;

use crate::commands::context::Context;
use crate::commands::fresh::args::AllowArgs;
use crate::commands::fresh::checkout::Checkout;
use crate::commands::fresh::inputs::Namer;
use crate::commands::verb::{Planned, Report, Verb};
use crate::error::{Error, Hint, Result};
use crate::git::repo::Repo;
use crate::history::overrides::{self, Grantee, Override};
use crate::history::ticket::Ticket;
use crate::sys::{access, input};
use crate::text::{ReportPath, Tense, show_bytes};
use crate::ui::Ui;

pub struct Allow<'a> {
    pub checkout: &'a Checkout,
    pub args: &'a AllowArgs,
}

pub struct AllowPlan {
    grantee: Grantee,
    permission: Override,
}

#[derive(Serialize)]
pub struct Allowed {
    ticket: Option<String>,
    branch: Option<String>,
    paths: Vec<ReportPath>,
    who: String,
    when: Timestamp,
    why: String,
    #[serde(skip)]
    tense: Tense,
}

impl Verb for Allow<'_> {
    type Plan = AllowPlan;
    type Report = Allowed;

    fn plan(&mut self, context: &Context) -> Result<Planned<Self>> {
        let Self { checkout, args } = self;
        if args.reason.trim().is_empty() {
            return Err(Error::usage("--reason is empty").hint(Hint::GiveReason));
        }
        let grantee = match &args.ticket {
            Some(file) => Grantee::of_ticket(&Ticket::new(input::read_argument(file)?, file)?),
            None => Grantee::of_checkout(&checkout.repo),
        };
        let mut namer = Namer::new(&checkout.root);
        let mut paths = Vec::new();
        for path in &args.paths {
            paths.push(namer.name(&checkout.start, path)?.into());
        }
        let permission = Override {
            paths,
            who: who_we_are(&checkout.repo),
            when: context.now(),
            why: args.reason.clone(),
            worktree: checkout.root.clone().into(),
        };
        Ok(Planned::Go(AllowPlan {
            grantee,
            permission,
        }))
    }

    fn preview(&mut self, plan: AllowPlan, _context: &Context) -> Result<Allowed> {
        Ok(Allowed::of(plan, Tense::Would))
    }

    fn apply(&mut self, plan: AllowPlan, _context: &Context) -> Result<Allowed> {
        overrides::record(&self.checkout.repo, &plan.grantee, &plan.permission)?;
        Ok(Allowed::of(plan, Tense::Did))
    }
}

/// Git fails where no name is set and it cannot make one up, as in many containers.
fn who_we_are(repo: &Repo) -> String {
    let identity = repo.git().args(["var", "GIT_COMMITTER_IDENT"]).text();
    match identity.as_deref().map(|line| line.rsplit_once('>')) {
        Ok(Some((name_and_address, _time))) => format!("{name_and_address}>"),
        _ => format!("uid {}", access::our_user()),
    }
}

impl Allowed {
    fn of(plan: AllowPlan, tense: Tense) -> Self {
        let Override {
            paths,
            who,
            when,
            why,
            ..
        } = plan.permission;
        let paths = paths.iter().map(|path| path.as_path().into()).collect();
        let (ticket, branch) = match plan.grantee {
            Grantee::Ticket(hash) => (Some(hash), None),
            Grantee::Branch(branch) => (None, Some(branch)),
            Grantee::Worktree(_) => (None, None),
        };
        Self {
            ticket,
            branch,
            paths,
            who,
            when,
            why,
            tense,
        }
    }
}

impl Report for Allowed {
    fn show(&self, ui: &Ui) {
        let verb = self.tense.pick("allowed", "would allow");
        let grantee = match (&self.ticket, &self.branch) {
            (Some(hash), _) => format!("ticket {hash:.12}"),
            (None, Some(branch)) => format!("the branch {}", show_bytes(branch.as_bytes())),
            (None, None) => "this worktree, while its HEAD is detached".into(),
        };
        for path in &self.paths {
            ui.say(format!("{verb} {path} for {grantee}"));
        }
    }
}
