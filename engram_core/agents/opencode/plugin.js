// Passes OpenCode's events to Engram's hook, and adds what it answers to the system prompt.
import { spawnSync } from "node:child_process"

const [program, ...leading] = ["engram"]
const attended = !process.argv.slice(2).includes("run")

export const EngramMemory = async ({ client, directory }) => {
  const created = new Set()
  const subagents = new Set()
  const notes = new Map() // for each session that has started: its brief, and what later prompts added

  // Not in the background: OpenCode exits without waiting for an event's handler.
  const hook = (event, session, more = {}) => {
    try {
      const payload = { hook_event_name: event, session_id: session, cwd: directory, pid: process.pid, attended }
      const options = { input: JSON.stringify({ ...payload, ...more }), encoding: "utf8", timeout: 10000 }
      const reply = JSON.parse(spawnSync(program, [...leading, "hook", "opencode"], options).stdout || "{}")
      const context = reply.hookSpecificOutput?.additionalContext
      if (context) notes.get(session).push(context)
      if (reply.systemMessage && attended) {
        client.tui.showToast({ body: { message: reply.systemMessage, variant: "info" } }).catch(() => {})
      }
    } catch {
      // Nothing may reach the session.
    }
  }

  const start = (session, source) => {
    notes.set(session, [])
    hook("start", session, { source })
  }

  const isSubagent = async (id) => {
    if (!created.has(id)) {
      const found = await client.session.get({ path: { id } }).catch(() => undefined)
      if (found?.data?.parentID) subagents.add(id)
    }
    return subagents.has(id)
  }

  return {
    event: async ({ event: { type, properties } }) => {
      const session = properties?.sessionID ?? properties?.info?.id
      if (type === "session.created") created.add(session)
      if (type === "session.created" && properties.info?.parentID) subagents.add(session)
      if (type === "session.idle" && notes.has(session)) hook("stop", session)
      if (type === "session.compacted" && notes.has(session)) start(session, "compact")
    },
    "chat.message": async ({ sessionID: session }, { parts }) => {
      if (!notes.has(session)) {
        if (await isSubagent(session)) return
        start(session, created.has(session) ? "startup" : "resume")
      }
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      if (typed.length) hook("prompt", session, { prompt: typed.map((part) => part.text).join("\n") })
    },
    "experimental.chat.system.transform": async ({ sessionID: session }, { system }) => {
      // Into the last part, as some models refuse a second system message.
      if (notes.get(session)?.length) system.push([system.pop(), ...notes.get(session)].join("\n\n"))
    },
    "experimental.session.compacting": async ({ sessionID: session }) => {
      if (notes.has(session)) hook("compact", session)
    },
    dispose: async () => {
      for (const session of notes.keys()) hook("end", session, { reason: "exit" })
    },
  }
}
