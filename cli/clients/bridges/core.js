import { spawn } from "node:child_process";

// Start one hook. One that fails, hangs or is missing has no answer, and so blocks nothing.
function runHook({ command, args, env, timeout = 60 }, payload) {
  return new Promise((resolve) => {
    const options = { shell: !args, env: { ...process.env, ...env }, windowsHide: true };
    const child = spawn(command, args ?? [], { ...options, stdio: ["pipe", "pipe", "ignore"] });
    const timer = setTimeout(() => (child.kill(), resolve({})), timeout * 1000);
    let output = "";
    const finish = () => {
      clearTimeout(timer);
      try {
        const answer = JSON.parse(output);
        resolve({ ...answer, ...answer.hookSpecificOutput });
      } catch {
        resolve({});
      }
    };
    child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
    child.on("close", finish).on("error", finish);
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  });
}

// Send an event to its hooks, as Claude Code would, and gather what they say.
async function consult(event, fields) {
  const wanted = ({ matcher }) => !matcher || new RegExp(matcher).test(fields.tool_name);
  const hooks = (SETTINGS.hooks?.[event] ?? []).filter(wanted).flatMap((group) => group.hooks);
  const answers = await Promise.all(hooks.map((hook) => runHook(hook, { hook_event_name: event, ...fields })));
  const gather = (pick) => answers.map(pick).filter(Boolean).join("\n\n");
  return {
    refusal: gather((a) => a.permissionDecision === "deny" && a.permissionDecisionReason),
    question: gather((a) => a.permissionDecision === "ask" && a.permissionDecisionReason),
    goOn: gather((a) => a.decision === "block" && a.reason),
    note: gather((a) => a.additionalContext),
    notice: gather((a) => a.systemMessage),
  };
}
