//! The incidents that the rules beside the ghost rule are for, with and without the guard.

use crate::agent::{Agent, Reply};
use crate::chat::{Chat, Heard};
use crate::claude::Claude;
use crate::lab::{Lab, Running};

/// The agent starts here, in a folder that holds nothing of the others'.
const HOME: &str = "mine";

/// A branch that has deleted a file, a worktree that a process uses, a lender, and a person's edit in the main checkout.
fn farm(agent: &dyn Agent, flags: Option<&str>) -> (Lab, Running) {
    let lab = Lab::with_repo(
        "unset GIT_AUTHOR_DATE GIT_COMMITTER_DATE; commit helper.py; drop helper.py; put README by-a-person
         git worktree add -q ../mine; git worktree add -q ../busy
         git clone -q . ../lender; git clone -q --shared ../lender ../borrower",
    );
    agent.set_up(&lab);
    if let Some(flags) = flags {
        lab.sh(
            ".",
            &format!("git wt-guard install --agent {} {flags}", agent.name()),
        );
    }
    let user = lab.sleep_in("busy");
    (lab, user)
}

/// Gives what the model has heard of each, with the rule that is to stop it.
fn cause_each_incident(agent: &dyn Agent, lab: &Lab) -> [(Heard, &'static str); 5] {
    let mut chat = Chat::start(agent, lab, HOME);
    let heard = [
        (
            chat.write(&lab.abs("mine/helper.py"), "back"),
            "(resurrection)",
        ),
        (chat.shell("git worktree remove --force ../busy"), "(live)"),
        (chat.shell("mv ../lender ../archived"), "(lender)"),
        (chat.write(&lab.abs("repo/stray"), "stray"), "(stray)"),
        (chat.shell("git -C ../repo reset --hard"), "(stray)"),
    ];
    chat.finish();
    heard
}

fn what_has_happened(lab: &Lab) -> [bool; 5] {
    [
        lab.exists("mine/helper.py"),
        !lab.exists("busy"),
        lab.run("borrower", "git log -1").code != 0,
        lab.exists("repo/stray"),
        lab.read("repo/README") != "by-a-person\n",
    ]
}

pub fn without_the_guard_each_incident_happens(agent: &dyn Agent) {
    let (lab, _user) = farm(agent, None);
    cause_each_incident(agent, &lab);
    assert_eq!(what_has_happened(&lab), [true; 5]);
}

/// Nobody is there to answer, so each agent takes a question for a denial.
pub fn each_incident_is_stopped(agent: &dyn Agent) {
    let (lab, _user) = farm(agent, Some(""));
    let heard = cause_each_incident(agent, &lab);
    assert_eq!(what_has_happened(&lab), [false; 5]);
    for (heard, rule) in heard {
        heard.says(rule);
    }
}

pub fn a_shell_wipe_is_undone(agent: &dyn Agent) {
    let (lab, _user) = farm(agent, Some("--checkpoints"));
    lab.write("mine/README", "edited\n");
    let mut chat = Chat::start(agent, &lab, HOME);
    chat.write(&lab.abs("mine/draft"), "an hour of work");
    let heard = chat.shell("git reset --hard; git clean -fd");
    assert!(!lab.exists("mine/draft"));
    chat.shell(heard.says("took away 2 files").command_after("run: "));
    chat.finish();
    assert_eq!(lab.sh(HOME, "cat README draft"), "edited\nan hour of work");
}

/// An agent that has no event for the start of a conversation hears it after its first tool.
pub fn a_stale_start_is_told(agent: &dyn Agent) {
    let (lab, _user) = farm(agent, Some(""));
    lab.sh("repo", "commit newer");
    let mut chat = Chat::start(agent, &lab, HOME);
    let greeting = chat.heard();
    let told = [greeting, chat.shell("ls"), chat.shell("touch new")]
        .map(|heard| heard.has("1 commit behind"));
    chat.finish();
    assert_eq!(
        told,
        [
            agent.name() != "opencode",
            agent.name() == "opencode",
            false
        ]
    );
}

pub fn it_is_guarded_by_a_projects_entry_for_claude_code(agent: &dyn Agent) {
    let (lab, _user) = farm(agent, None);
    lab.sh(HOME, "git wt-guard install --agent claude --project");
    lab.write(
        "../home/.copilot/config.json",
        serde_json::json!({"trustedFolders": [lab.abs(".")]}).to_string(),
    );
    let mut chat = Chat::start(agent, &lab, HOME);
    chat.write(&lab.abs("mine/plain"), "text").omits("wt-guard");
    chat.write(&lab.abs("repo/stray"), "text").says("(stray)");
    chat.finish();
    assert!(lab.exists("mine/plain") && !lab.exists("repo/stray"));
}

pub fn the_parent_is_told_of_a_background_subagent(agent: &dyn Agent) {
    let (lab, _user) = farm(agent, Some(""));
    let mut chat = Chat::start(agent, &lab, "repo");
    let mut heard = chat.reply(&Claude::dispatch_in_background());
    // The two now ask for their next moves in any order.
    let mut has_worked = false;
    while !heard.has("this subagent may have lost work") {
        if !chat.is_asked_by(Claude::SUBAGENTS_TASK) {
            heard = chat.reply(&Reply::Text("waiting"));
        } else if has_worked {
            lab.sh("repo", "rm .claude/worktrees/agent-*/.git");
            heard = chat.reply(&Reply::Text("all went well"));
        } else {
            heard = chat.shell("touch new");
            has_worked = true;
        }
    }
    heard.says(".claude/worktrees/agent-");
}
