// Passes the agent's events to Engram's hook, and gives the model what the hook answers.
import { spawnSync } from "node:child_process"

const shellTools = ["bash", "powershell", "exec"]
const cuedTools = [...shellTools, "read", "edit", "write", "apply_patch"]

// Not in the background: the agent may exit without waiting for an event's handler.
const runHook = ([program, ...words], event, payload) => {
  try {
    const input = JSON.stringify({ hook_event_name: event, pid: process.pid, ...payload })
    const options = { input, encoding: "utf8", timeout: 10000, windowsHide: true }
    if (event === "tool") {
      // So that no Python starts unless this folder has cues for tools.
      words.push("tool")
      options.cwd = payload.cwd
    }
    const reply = JSON.parse(spawnSync(program, words, options).stdout || "{}")
    return { note: reply.hookSpecificOutput?.additionalContext, banner: reply.systemMessage }
  } catch {
    return {} // Nothing may reach the session.
  }
}

// The memories that a finished call brings up, and the hint for a command that failed.
const notesOnCall = (hook, { tool, input, content, hasFailed }) => {
  if (!cuedTools.includes(tool)) return []
  const toolInput = tool === "apply_patch" ? { patchText: input?.input } : input
  const replies = [hook("tool", { tool_input: toolInput })]
  if (hasFailed && shellTools.includes(tool)) {
    replies.push(hook("failure", { command: input?.command, output: content?.[0]?.text }))
  }
  return replies.map(({ note }) => note).filter(Boolean)
}

// The notes go after the tool's own first block, which is the only one that Engram reads back.
const withNotes = (content, notes) => [
  ...(content?.length ? content : [{ type: "text", text: "(no output)" }]),
  { type: "text", text: notes.join("\n\n") },
]
