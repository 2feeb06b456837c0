//! `hook`: judges one event of an agent. To allow an edit starts no process, unless a checkpoint is due.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::activity;
use super::checkpoints::{self, Checkpointed, describe_loss};
use super::decision::Decision;
use super::events::{Event, EventKind};
use super::ghost::{self, Ghost, Touched};
use super::memory::{Memory, Topic, add_new};
use super::rules::{self, Examined, Situation, Verdict};
use super::time_limit::{Deadline, TimedTask};
use crate::agents::shell::{self, Script};
use crate::agents::{self, Agent, Answer, Features, HookCall, Moment, ShellCall, ToolCall};
use crate::error::{Error, Hint, Result};
use crate::sys::clock::Clock;
use crate::sys::input;
use crate::sys::working_dir::WorkingDir;
use crate::text::{brief, cite, for_json, show};
use crate::worktree::checkout::Checkout;

const SKIPS_SHOWN: usize = 10;
const LONGEST_REASON: usize = 300;

/// Reads the payload from stdin. The agents let a call through on a panic, so one counts as a denial.
pub fn decide(features: Features, clock: Clock) -> Decision {
    // Its message would reach the model as if it were our answer.
    std::panic::set_hook(Box::new(|_| {}));
    let outcome = catch_unwind(|| read_and_judge(features, clock));
    let outcome = outcome.unwrap_or_else(|_| Err(Error::new("the guard itself failed")));
    outcome.unwrap_or_else(|error| Decision::cannot_judge(error, clock.now()))
}

fn read_and_judge(features: Features, clock: Clock) -> Result<Decision> {
    if input::stdin_is_terminal() {
        return Err(Error::new("it reads an agent's payload on stdin").hint(Hint::CheckByHand));
    }
    let cwd = WorkingDir::of_this_process().or_as_the_shell_remembers();
    let payload = input::decode(input::read_stdin()?);
    let Some((agent, hook)) = agents::read_hook_call(&payload, &cwd)? else {
        return Ok(Decision::default());
    };
    let memory = Memory::of(hook.session.as_deref(), clock.now());
    let judge = Judge {
        agent,
        hook,
        features,
        clock,
        memory,
        sound: Vec::new(),
        to_tell: Vec::new(),
        decision: Decision::default(),
    };
    judge.run()
}

struct Judge {
    agent: &'static dyn Agent,
    hook: HookCall,
    features: Features,
    clock: Clock,
    memory: Memory,
    /// The linked worktrees that the ghost rule has found sound.
    sound: Vec<Checkout>,
    /// The lines for the model's context.
    to_tell: Vec<String>,
    decision: Decision,
}

impl Judge {
    fn run(mut self) -> Result<Decision> {
        if self.features.rules || self.hook.moment != Moment::BeforeTool {
            self.memory.load();
        }
        // An agent whose folder has vanished may have moved on, so a subagent is judged by where it belonged.
        if self.hook.moment == Moment::SubagentEnd
            && let Some(home) = self
                .memory
                .notes
                .actor(&self.hook.subagent)
                .and_then(|actor| actor.belongs_to())
        {
            self.hook.call = ToolCall::SubagentReturned(home.root.to_path_buf());
        }
        let Touched { ghosts, sound } = ghost::find(&self.hook, self.clock.now())?;
        self.sound = sound;
        let mut answer = self.apply_ghost_rule(&ghosts);
        if answer.is_none() {
            // All but the ghost rule fails open.
            answer = catch_unwind(AssertUnwindSafe(|| self.apply_rules_and_save(&ghosts)))
                .unwrap_or_default();
        }
        if let Some(answer) = self.deliver(answer) {
            self.decision.reply = self.agent.reply(&self.hook.event, &answer);
        }
        Ok(self.decision)
    }

    fn apply_ghost_rule(&mut self, ghosts: &[Ghost]) -> Option<Answer> {
        for ghost in ghosts {
            let about = |what: &str| Topic::new(&format!("{what} {}", show(&ghost.expected.root)));
            if let Some(warning) = ghost.warning_if_only_mounted() {
                self.tell_once(&about("mounted alone"), warning);
            } else if self.hook.moment == Moment::BeforeTool {
                let incident = ghost.investigate();
                self.log_stop(incident.event(EventKind::Denied, &self.hook, self.clock.now()));
                return Some(Answer::Deny(incident.denial(&self.hook)));
            } else if matches!(self.hook.call, ToolCall::SubagentReturned(_))
                && self.memory.is_news(&about("subagent in"))
            {
                let incident = ghost.investigate();
                self.decision.events.push(incident.event(
                    EventKind::Reported,
                    &self.hook,
                    self.clock.now(),
                ));
                self.to_tell.push(incident.warning_for_parent());
            }
        }
        None
    }

    fn apply_rules_and_save(&mut self, ghosts: &[Ghost]) -> Option<Answer> {
        let deadline = Deadline::from_now();
        let script = match self.hook.call.clone() {
            ToolCall::Shell(shell) if self.features != Features::default() => {
                Some(self.parse(shell, deadline))
            }
            _ => None,
        };
        if self.features != Features::default() && self.hook.moment == Moment::BeforeTool {
            activity::note(&self.hook, script.as_ref(), &self.sound);
        }
        if self.hook.moment.is_after_tool() {
            let saved = self.save_checkpoints(ghosts, script.as_ref());
            return self.try_rules(script, saved, Deadline::from_now());
        }
        let answer = self.try_rules(script.clone(), None, deadline);
        // The person may say yes to a question, and the tool then runs with no further call of ours.
        if self.hook.moment == Moment::BeforeTool && !matches!(answer, Some(Answer::Deny(_))) {
            self.save_checkpoints(ghosts, script.as_ref());
        }
        answer
    }

    fn parse(&mut self, shell: ShellCall, deadline: Deadline) -> Script {
        if shell.is_cut_short {
            return Script::unknown();
        }
        let job = TimedTask::start(move || Ok(shell::read(&shell.command, &shell.start)));
        job.finish(deadline).unwrap_or_else(|error| {
            self.log_unjudged(None, &error.wrap("the command was not read"));
            Script::unknown()
        })
    }

    /// A fault in a rule must not cost the checkpoint that follows it.
    fn try_rules(
        &mut self,
        script: Option<Script>,
        saved: Option<Checkpointed>,
        deadline: Deadline,
    ) -> Option<Answer> {
        let answer = catch_unwind(AssertUnwindSafe(|| {
            self.apply_rules(script, saved, deadline)
        }));
        answer.unwrap_or_else(|_| {
            self.log_unjudged(None, &Error::new("the guard itself failed"));
            None
        })
    }

    fn apply_rules(
        &mut self,
        script: Option<Script>,
        saved: Option<Checkpointed>,
        deadline: Deadline,
    ) -> Option<Answer> {
        if !self.features.rules {
            return None;
        }
        let new_files = saved.map(|saved| saved.new_files).unwrap_or_default();
        let situation = Situation::new(
            self.hook.clone(),
            script,
            &self.sound,
            new_files,
            &mut self.memory,
            self.clock.now(),
        );
        let Examined { findings, failures } = rules::examine(&Arc::new(situation), deadline);
        for (rule, error) in failures {
            self.log_unjudged(Some(rule.to_string()), &error);
        }
        let verdict = Verdict::of(findings, &self.memory.notes, self.agent.can_ask(&self.hook));
        for finding in &verdict.warnings {
            self.tell_once(&finding.topic, finding.warning());
        }
        let (kind, answer) = verdict.stop()?;
        if kind == EventKind::Asked {
            let call = self.hook.call.fingerprint();
            let asked = verdict
                .stops
                .iter()
                .map(|finding| (finding.topic.clone(), call.clone()));
            self.memory
                .change(|notes| notes.asked.extend(asked.clone()));
        }
        self.log_stop(verdict.stops[0].event(kind, &self.hook, self.clock.now()));
        Some(answer)
    }

    fn save_checkpoints(
        &mut self,
        ghosts: &[Ghost],
        script: Option<&Script>,
    ) -> Option<Checkpointed> {
        if !checkpoints::are_due(&self.hook, script, self.features) {
            return None;
        }
        // A hook that is installed twice runs twice for one event. Only the first run saves, and the agent waits for both.
        if let Some(topic) = self
            .topic_of_this_event()
            .filter(|_| self.features.checkpoints)
            && !self
                .memory
                .change(|notes| add_new(&mut notes.saved_for, &topic))
        {
            return None;
        }
        let saved = checkpoints::save(&self.hook, script, ghosts, self.features, self.clock);
        let skipped = saved.skipped.iter().take(SKIPS_SHOWN);
        self.decision.notes.extend(
            skipped.map(|(path, why)| format!("the checkpoint skips {}: {why}", show(path))),
        );
        let may_tell = self.features.checkpoints && self.hook.moment.is_after_tool();
        if may_tell {
            self.to_tell
                .extend(saved.lost.iter().filter_map(describe_loss));
        }
        self.decision
            .warnings
            .extend(saved.untidy.iter().map(Error::to_string));
        for (root, error) in &saved.failures {
            self.decision
                .warnings
                .push(format!("no checkpoint was saved: {error}"));
            let about =
                |what: &str| Topic::new(&format!("{what} a failed checkpoint {}", show(root)));
            if may_tell {
                let why = brief(&error.to_string(), LONGEST_REASON);
                let line = format!(
                    "git wt-guard: no checkpoint was saved in {}, so work that is lost there may not come back: {why}",
                    cite(root)
                );
                self.tell_once(&about("told of"), line);
            }
            if self.memory.is_news(&about("logged")) {
                let event = Event::of(
                    EventKind::CheckpointFailed,
                    &self.hook,
                    error.to_string(),
                    self.clock.now(),
                );
                self.decision.events.push(Event {
                    path: Some(for_json(root)),
                    root: Some(for_json(root)),
                    ..event
                });
            }
        }
        Some(saved)
    }

    /// Identifies this event, so that a second installed hook can recognise it.
    fn topic_of_this_event(&self) -> Option<Topic> {
        let HookCall {
            call_id,
            subagent,
            moment,
            call,
            ..
        } = &self.hook;
        let is_after = moment.is_after_tool();
        Some(Topic::new(&format!(
            "call {:?} {subagent:?} {is_after} {}",
            call_id.as_ref()?,
            call.fingerprint()
        )))
    }

    /// A call that arrives twice is stopped twice, since we cannot know which answer the agent heeds. It is logged once.
    fn log_stop(&mut self, event: Event) {
        if self
            .topic_of_this_event()
            .is_none_or(|topic| self.memory.is_news(&topic))
        {
            self.decision.events.push(event);
        }
    }

    fn log_unjudged(&mut self, rule: Option<String>, error: &Error) {
        if self
            .memory
            .is_news(&Topic::new(&format!("unjudged {rule:?} {error}")))
        {
            let event = Event::of(
                EventKind::Unjudged,
                &self.hook,
                error.to_string(),
                self.clock.now(),
            );
            self.decision.events.push(Event {
                rule,
                path: self.hook.cwd.as_deref().map(for_json),
                ..event
            });
        }
    }

    fn tell_once(&mut self, topic: &Topic, line: String) {
        if self.memory.is_news(topic) {
            self.to_tell.push(line);
        }
    }

    /// Gives the answer with all that waits to be told, or keeps that for a moment at which the model listens.
    fn deliver(&mut self, stop: Option<Answer>) -> Option<Answer> {
        let (listens, reader) = match self.hook.moment {
            // What is said at its end is meant for the parent, and would go to the subagent.
            Moment::SubagentEnd => (false, None),
            Moment::BeforeTool => (
                stop.is_none() && self.agent.listens_before_a_tool(),
                self.hook.subagent.clone(),
            ),
            _ => (true, self.hook.subagent.clone()),
        };
        if !listens {
            if !self.to_tell.is_empty() {
                let mail = self
                    .to_tell
                    .iter()
                    .map(|line| (reader.clone(), line.clone()));
                self.memory.change(|notes| notes.mail.extend(mail.clone()));
            }
            return stop;
        }
        let mut lines = Vec::new();
        if self.memory.notes.mail.iter().any(|(to, _)| *to == reader) {
            lines = self.memory.change(|notes| {
                notes
                    .mail
                    .extract_if(.., |(to, _)| *to == reader)
                    .map(|(_, line)| line)
                    .collect()
            });
        }
        lines.append(&mut self.to_tell);
        (!lines.is_empty()).then(|| Answer::Tell(lines.join("\n")))
    }
}
