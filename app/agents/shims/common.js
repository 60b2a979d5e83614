import { execFile } from "node:child_process";

const [program, ...hookArguments] = HOOK_COMMAND;
const tools = new RegExp(TOOL_PATTERN);
const briefs = new Map();
let warned = false;

// Resolves to the hook's answer, or to an empty one whatever goes wrong.
function ask(event, session, folder, fields) {
  return new Promise((resolve) => {
    const child = execFile(program, [...hookArguments, event], { timeout: 10000, windowsHide: true }, (error, text, notice) => {
      if (!error && notice && !warned) console.error(notice.trim());
      warned ||= Boolean(notice);
      resolve(error ? "" : text);
    });
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ session_id: session, cwd: folder, ...fields }));
  }).then(JSON.parse).catch(() => ({}));
}

async function hook(event, session, folder, fields) {
  return (await ask(event, session, folder, fields)).text ?? "";
}

// Before a tool runs: either the reason why it is `blocked`, or perhaps `text` to go with its result.
async function action(session, folder, tool_name, tool_input, event = "action", error = undefined) {
  return tools.test(tool_name) ? ask(event, session, folder, { tool_name, tool_input, error }) : {};
}

// Once a tool has failed: perhaps a known fix, to go with its result.
async function fixFor(session, folder, tool_name, tool_input, error) {
  return (await action(session, folder, tool_name, tool_input, "failed", error)).text;
}

// Holds that text, by the call's id, until the result is there.
const notes = new Map();

function takeNote(id) {
  const text = notes.get(id);
  notes.delete(id);
  return text;
}

// Asked for once per session, and again after it is compacted.
function brief(session, folder, source) {
  if (source || !briefs.has(session)) briefs.set(session, hook("start", session, folder, { source }));
  return briefs.get(session);
}

function textOf(content) {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text).join("\n\n");
}

// Archives what the assistant said since the user last spoke. The prompt was archived by its own hook.
function archive(session, folder, messages, interjection) {
  const asked = messages.findLastIndex((message) => message.role === "user");
  const replies = messages.slice(asked + 1).filter((message) => message.role === "assistant");
  return hook("stop", session, folder, {
    interjection,
    last_assistant_message: replies.map((reply) => textOf(reply.content)).filter(Boolean).join("\n\n"),
    turn_id: String(replies.at(-1)?.id ?? replies.at(-1)?.timestamp ?? ""),
  });
}

// For the messages of one run. What the user typed during it passed no prompt hook. Tool results have no text.
async function archiveRun(session, folder, messages) {
  const parts = [{ replies: [] }];
  const spoken = messages.filter(({ role }) => role === "user" || role === "assistant"); // The first is the prompt.
  for (const [at, message] of spoken.entries()) {
    if (message.role === "assistant") parts.at(-1).replies.push(message);
    if (message.role === "user" && at > 0 && textOf(message.content)) parts.push({ typed: textOf(message.content), replies: [] });
  }
  for (const { typed, replies } of parts) await archive(session, folder, replies, typed);
}
