export default function (pi) {
  const notes = []; // there is no room for context but the next prompt or tool result
  const takeNotes = () => notes.splice(0).join("\n\n");
  let lastText = "";
  let sentBack = false;

  async function send(event, ctx, fields) {
    const session = { session_id: ctx.sessionManager.getSessionId(), cwd: ctx.cwd, can_ask: ctx.hasUI };
    const said = await consult(event, { ...session, ...fields });
    if (said.note) notes.push(said.note);
    if (said.notice && ctx.hasUI) ctx.ui.notify(said.notice, "warning");
    return said;
  }

  pi.on("session_start", async ({ reason }, ctx) => {
    await send("SessionStart", ctx, { source: reason === "resume" || reason === "fork" ? reason : "startup" });
  });
  pi.on("session_compact", async (_, ctx) => void (await send("SessionStart", ctx, { source: "compact" })));
  pi.on("before_agent_start", async ({ prompt }, ctx) => {
    await send("UserPromptSubmit", ctx, { prompt });
    if (notes.length) return { message: { customType: "hookrack", content: takeNotes(), display: false } };
  });
  pi.on("tool_call", async ({ toolName, input, toolCallId }, ctx) => {
    const call = { tool_name: toolName, tool_input: input, tool_use_id: toolCallId };
    const { refusal, question } = await send("PreToolUse", ctx, call);
    if (refusal) return { block: true, reason: refusal };
    if (question && !(await ctx.ui.confirm("Allow this call?", question))) return { block: true, reason: question };
  });
  pi.on("tool_result", ({ content }) => {
    if (notes.length) return { content: [...content, { type: "text", text: takeNotes() }] };
  });
  pi.on("turn_end", ({ message }) => {
    lastText = message.content.map((part) => part.text ?? "").join("");
  });
  pi.on("agent_before_settle", async ({ entries }, ctx) => {
    const { goOn } = await send("Stop", ctx, { last_assistant_message: lastText, stop_hook_active: sentBack });
    sentBack = !!goOn;
    const entry = { type: "custom_message", customType: "hookrack", content: goOn, display: true };
    if (goOn) return { entries: [...entries, entry], continue: true };
  });
}
