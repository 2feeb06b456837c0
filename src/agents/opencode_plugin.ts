// Hands opencode's write and shell tools to `git wt-guard hook`.
// `git wt-guard install` writes this file anew, and `git wt-guard uninstall` removes it.

import { spawn } from "node:child_process";

const COMMAND: string[] = ["git", "wt-guard", "hook"];
const TOOLS: string[] = ["write", "edit", "multiedit", "apply_patch", "patch", "bash", "shell"];
const TIMEOUT_MILLISECONDS: number = 60_000;

interface Call {
  tool: string;
  sessionID: string;
  callID: string;
  args?: unknown;
}

interface Finished {
  status: number | null;
  stdout: string;
  stderr: string;
}

interface Reply {
  hookSpecificOutput?: { additionalContext?: string };
}

interface Hooks {
  "tool.execute.before": (call: Call, next: { args: unknown }) => Promise<void>;
  "tool.execute.after": (call: Call, result: { output: string }) => Promise<void>;
}

function run(payload: object): Promise<Finished> {
  return new Promise((resolve: (finished: Finished) => void): void => {
    // The folder that opencode was started in may be the worktree that has vanished.
    const child = spawn(COMMAND[0], COMMAND.slice(1), { cwd: "/", timeout: TIMEOUT_MILLISECONDS });
    const finished: Finished = { status: null, stdout: "", stderr: "" };
    child.stdout.setEncoding("utf8").on("data", (text: string): string => (finished.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text: string): string => (finished.stderr += text));
    child.on("error", (error: Error): void => resolve({ ...finished, stderr: `git wt-guard cannot run: ${error.message}` }));
    child.on("close", (status: number | null): void => resolve({ ...finished, status }));
    // The exit status tells of a hook that has ended before it read everything.
    child.stdin.on("error", (): void => {});
    child.stdin.end(JSON.stringify(payload));
  });
}

export async function GitUpkeep({ directory }: { directory: string }): Promise<Hooks> {
  const fire = (event: string, call: Call, args: unknown): Promise<Finished> =>
    run({
      hook_event_name: event,
      session_id: call.sessionID,
      tool_use_id: call.callID,
      cwd: directory,
      tool_name: call.tool,
      tool_input: args,
    });

  return {
    "tool.execute.before": async (call: Call, next: { args: unknown }): Promise<void> => {
      if (!TOOLS.includes(call.tool)) return;
      const finished: Finished = await fire("tool.execute.before", call, next.args);
      // An error is how a plugin denies a call. A hook that cannot run denies it too.
      if (finished.status !== 0) throw new Error(finished.stderr.trim() || "git wt-guard did not answer");
    },
    "tool.execute.after": async (call: Call, result: { output: string }): Promise<void> => {
      if (!TOOLS.includes(call.tool)) return;
      const finished: Finished = await fire("tool.execute.after", call, call.args);
      if (finished.status !== 0 || finished.stdout.trim() === "") return;
      const reply: Reply = JSON.parse(finished.stdout);
      result.output += `\n\n${reply.hookSpecificOutput?.additionalContext ?? ""}`;
    },
  };
}
