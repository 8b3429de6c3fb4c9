export const Hookrack = async ({ directory, client }) => {
  const sessions = new Map();
  const session = (id) => sessions.get(id) ?? sessions.set(id, { source: "startup", notes: [] }).get(id);

  async function send(event, id, fields) {
    const said = await consult(event, { session_id: id, cwd: directory, ...fields });
    if (said.note) session(id).notes.push(said.note);
    if (said.notice) client.tui.showToast({ body: { message: said.notice, variant: "warning" } }).catch(() => {});
    return said;
  }

  // There is no room for context but the next prompt or tool result.
  async function takeNotes(id) {
    const { source } = session(id);
    session(id).source = "";
    if (source) await send("SessionStart", id, { source });
    return session(id).notes.splice(0).map((note) => `\n\n${note}`).join("");
  }

  async function turnEnded(id) {
    const state = session(id);
    const { lastText = "", goOn: sentBack, failed } = state;
    Object.assign(state, { lastText: "", failed: false });
    if (failed || state.isSubagent) return;
    state.goOn = (await send("Stop", id, { last_assistant_message: lastText, stop_hook_active: !!sentBack })).goOn;
    if (state.goOn) await client.session.prompt({ path: { id }, body: { parts: [{ type: "text", text: state.goOn }] } });
  }

  return {
    "chat.message": async ({ sessionID: id }, { parts }) => {
      const part = parts.find((each) => each.type === "text");
      if (!part || part.text === session(id).goOn) return;
      const opening = await takeNotes(id);
      if (!session(id).isSubagent) await send("UserPromptSubmit", id, { prompt: part.text });
      part.text += opening + (await takeNotes(id));
    },
    "tool.execute.before": async ({ sessionID: id, tool, callID }, { args }) => {
      const { refusal } = await send("PreToolUse", id, { tool_name: tool, tool_input: args, tool_use_id: callID });
      if (refusal) throw new Error(refusal);
    },
    "tool.execute.after": async ({ sessionID: id }, result) => {
      if (typeof result?.output === "string") result.output += await takeNotes(id);
    },
    "experimental.text.complete": async ({ sessionID: id }, { text }) => void (session(id).lastText = text),
    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID;
      if (type === "session.created") session(id).isSubagent = !!properties.info.parentID;
      if (type === "session.compacted") session(id).source = "compact";
      if (type === "session.error") session(id).failed = true;
      if (type === "permission.asked") await send("Notification", id, { notification_type: "permission_prompt" });
      if (type === "session.idle") await turnEnded(id);
    },
  };
};
